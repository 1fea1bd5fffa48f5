# See what redaction would mask before anything leaves: the only output is a file. docs/redaction.md shows how to read it.
# To try a rule without traffic, give this file to agentcat-redact.
# MCP clients connect to http://localhost:4331, with the server's own path. SDKs and agentcat-stdio post to port 4330.
receivers:
  agentcat:
    events:
      endpoint: localhost:${env:AGENTCAT_PORT_EVENTS:-4330}
    gateway:
      endpoint: localhost:${env:AGENTCAT_PORT_GATEWAY:-4331}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM:-http://localhost:3000}

processors:
  # These are the defaults. Tune them here, then copy the section to the configuration that ships events.
  agentcat_redact:
    detectors: [secrets, email, payment_card] # also: iban, us_ssn, phone, ip_address
    patterns: []
    allowed_values: []
    sensitive_keys: {add: [], allow: []}
    rules: []

exporters:
  file:
    path: agentcat-audit.jsonl
    append: true

service:
  telemetry:
    logs:
      disable_caller: true
      disable_zap_resource: true
  pipelines:
    logs:
      receivers: [agentcat]
      processors: [agentcat_redact]
      exporters: [file]
