replicas: 1
secret: ""
agentcat: {enabled: false}
events: {enabled: false}
explorer: {enabled: true, readOnly: false, retention: "0"}
podDisruptionBudget: {enabled: false}
serversConfigMap: my-servers
