display_name: AgentCat Exporter
type: agentcat
description: Delivers events to the AgentCat API, at least once.

status:
  class: exporter
  disable_codecov_badge: true
  stability:
    alpha: [logs]

tests:
  config:
    endpoint: http://localhost:1
