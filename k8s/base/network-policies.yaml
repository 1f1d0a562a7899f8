# These hold only where the cluster's network plugin enforces them. Anyone may call the gateway, which checks keys.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hdflow-sandbox
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: hdflow-sandbox}
  # With no egress rule, it can open no connection, not even for DNS.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: worker}
      ports: [{port: 8002}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hdflow-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: hdflow-redis}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: hdflow-gateway}
        - podSelector:
            matchLabels: {app.kubernetes.io/component: worker}
      ports: [{port: 6379}]
---
# vLLM's key guards only some of its routes, so nothing may call a worker's pod.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hdflow-worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: worker}
  policyTypes: [Ingress]
