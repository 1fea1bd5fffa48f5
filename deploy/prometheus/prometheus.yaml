# Scrapes a collector on this machine: prometheus --config.file deploy/prometheus/prometheus.yaml
global:
  # No longer than the scrape_interval of mcp_metrics, which is 30s by default.
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

# AgentCatCollectorDown looks for "agentcat" in a job's name.
scrape_configs:
  - job_name: agentcat
    static_configs:
      - targets: ["localhost:8888"]
  - job_name: agentcat-calls
    static_configs:
      - targets: ["localhost:8889"]
