apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: hdflow-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: hdflow-worker}
  minReplicaCount: 1
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A worker takes minutes to start, so a short burst adds none and a short lull removes none.
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 120}]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # Running jobs count too, or workers that kept the queue empty would be scaled away. Every gateway reports
        # the same numbers, except one that has lost Redis. k8s/pool replaces the first quoted word with its pool.
        query: >-
          max((hdflow_pool_queue_depth{pool="default", namespace="hdflow"} + hdflow_pool_jobs_running)
          and ignoring (pool) hdflow_redis_up == 1)
        # Jobs for each worker: three quarters of HDFLOW_CONCURRENCY.
        threshold: "48"
        # Without data, keep the workers that there are.
        ignoreNullValues: "false"
