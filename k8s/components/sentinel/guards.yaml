apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hdflow-redis
  namespace: hdflow
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-redis}
  maxUnavailable: 1
---
# It adds to the base's policy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hdflow-sentinel
  namespace: hdflow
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
        - podSelector:
            matchLabels: {app.kubernetes.io/name: hdflow-redis}
      ports: [{port: 6379}, {port: 26379}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: hdflow-redis}
      ports: [{port: 6379}, {port: 26379}]
    # DNS has no one address: it may be a pod, or a cache on the node.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
