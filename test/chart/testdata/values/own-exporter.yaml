agentcat: {enabled: false}
config:
  exporters:
    debug:
  service:
    pipelines:
      logs: {exporters: [debug]}
