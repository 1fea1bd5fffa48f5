version: "2"

run:
  timeout: 20m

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
    depguard:
      rules:
        no-collector:
          files: ["**/pkg/**", "**/cmd/agentcat-stdio/**", "**/internal/track/**", "**/internal/event/**", "**/internal/rawjson/**"]
          deny:
            - pkg: go.opentelemetry.io/collector
              desc: the libraries, the tracker and the stdio wrapper build without the collector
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
