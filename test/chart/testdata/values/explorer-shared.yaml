replicas: 1
explorer: {enabled: true, htpasswdSecret: explorer-users, sqlite: {maxSizeMiB: 2000000}}
service: {type: NodePort}
ingress: {host: "*.example.com"}
