apiVersion: v2
name: otelcol-agentcat
description: A gateway that gives MCP servers AgentCat's analytics, and redacts inside your cluster
type: application
version: 0.3.0
appVersion: 0.3.0
# The disruption budget is policy/v1.
kubeVersion: ">=1.21.0-0"
keywords: [mcp, opentelemetry, analytics, gateway]
annotations:
  artifacthub.io/license: Apache-2.0
