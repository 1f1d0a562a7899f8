# For Prometheus to find the workers of every pool, and their engines.
apiVersion: v1
kind: Service
metadata:
  name: hdflow-worker
  labels: {app.kubernetes.io/name: hdflow-worker}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: worker}
  ports: [{name: http, port: 8001}]
---
apiVersion: v1
kind: Service
metadata:
  name: hdflow-vllm
  labels: {app.kubernetes.io/name: hdflow-vllm}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: worker}
  ports: [{name: http, port: 8080}]
