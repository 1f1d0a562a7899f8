# Each Service's name becomes the label `job`, which the alerts use.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hdflow
spec:
  selector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [hdflow-gateway, hdflow-worker, hdflow-sandbox, hdflow-vllm]
  endpoints:
    - {port: http, interval: 15s}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hdflow-scraping
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [worker, sandbox]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 8001}, {port: 8002}, {port: 8080}]
