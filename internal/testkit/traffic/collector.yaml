# The demo's collector. Start adds the servers. The history comes in through one receiver, and today's calls through
# another, so that only those go on to the stand-in for AgentCat.
receivers:
  agentcat/history:
    events:
      endpoint: localhost:0
  agentcat/today:
    project_id: proj_demo
    gateway:
      endpoint: localhost:0

processors:
  agentcat_redact:

exporters:
  agentcat_explorer:
    endpoint: localhost:${env:AGENTCAT_PORT_EXPLORER}
    # The history has no other output.
    role: main
  agentcat:

service:
  pipelines:
    logs/history:
      receivers: [agentcat/history]
      processors: [agentcat_redact]
      exporters: [agentcat_explorer]
    logs/today:
      receivers: [agentcat/today]
      processors: [agentcat_redact]
      exporters: [agentcat_explorer, agentcat]
