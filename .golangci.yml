version: "2"

run:
  timeout: 40m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # The floors of docs/architecture.md. Tests may reach upward, so $test is left out of the rules about floors.
    depguard:
      rules:
        ground:
          list-mode: lax
          files: ["**/pkg/**", "**/internal/event/**", "**/internal/jsonrpc/**", "**/internal/rawjson/**", "**/internal/runes/**", "!$test"]
          allow:
            - github.com/otelcol-agentcat/collector/pkg
            - github.com/otelcol-agentcat/collector/internal/event$
            - github.com/otelcol-agentcat/collector/internal/jsonrpc
            - github.com/otelcol-agentcat/collector/internal/rawjson
            - github.com/otelcol-agentcat/collector/internal/runes
          deny:
            - {pkg: github.com/otelcol-agentcat/collector, desc: the ground floor imports only from itself}
        work:
          files: ["${base-path}/internal/**", "!**/internal/distribution/**", "!**/internal/eventlog/**", "!**/internal/eventfile/**", "!**/internal/delivery/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - {pkg: github.com/otelcol-agentcat/collector/internal/eventlog, desc: the work is below the collector glue}
            - {pkg: github.com/otelcol-agentcat/collector/internal/delivery, desc: the work is below the collector glue}
        below-components:
          files: ["${base-path}/internal/**", "!**/internal/distribution/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - {pkg: github.com/otelcol-agentcat/collector/cmd, desc: nothing in internal imports a way in or out}
            - {pkg: github.com/otelcol-agentcat/collector/connector, desc: nothing in internal imports a way in or out}
            - {pkg: github.com/otelcol-agentcat/collector/exporter, desc: nothing in internal imports a way in or out}
            - {pkg: github.com/otelcol-agentcat/collector/processor, desc: nothing in internal imports a way in or out}
            - {pkg: github.com/otelcol-agentcat/collector/receiver, desc: nothing in internal imports a way in or out}
        no-collector:
          files:
            - "${base-path}/pkg/**"
            - "${base-path}/cmd/agentcat-stdio/**"
            - "${base-path}/internal/**"
            - "!**/internal/distribution/**"
            - "!**/internal/eventlog/**"
            - "!**/internal/eventfile/**"
            - "!**/internal/delivery/**"
            - "!**/internal/neighbours/**"
            - "!**/internal/testkit/**"
          deny:
            - {pkg: go.opentelemetry.io/collector, desc: only components and the collector glue import the collector}
            - {pkg: github.com/open-telemetry/opentelemetry-collector-contrib, desc: only components and the collector glue import the collector}
        small-wrapper:
          files: ["${base-path}/cmd/agentcat-stdio/**", "!$test"]
          deny:
            - {pkg: github.com/otelcol-agentcat/collector/internal/eventlog, desc: agentcat-stdio links no collector}
            - {pkg: github.com/otelcol-agentcat/collector/internal/delivery, desc: agentcat-stdio links no collector}
        testkit:
          files: ["!$test", "!**/internal/testkit/**", "!${base-path}/test/**", "!${base-path}/examples/**"]
          deny:
            - {pkg: github.com/otelcol-agentcat/collector/internal/testkit, desc: no shipped binary links the test kit}
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        # Payloads are compared byte for byte on purpose.
        - encoded-compare

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/otelcol-agentcat/collector]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
