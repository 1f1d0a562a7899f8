# One more pool, with its own model, workers and scaling. For each of yours, copy this folder and replace `large`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hdflow
nameSuffix: -large

resources:
  - ../base/worker
  - ../production/scaling

labels:
  # Autoscalers and disruption budgets fail on pods that two of them select.
  - pairs: {app.kubernetes.io/name: hdflow-worker-large}
    includeSelectors: true
  - pairs: {app.kubernetes.io/part-of: hdflow}
    includeTemplates: true

configMapGenerator:
  - name: hdflow-worker
    behavior: merge
    literals:
      - HDFLOW_POOL=large
      - HDFLOW_MODEL=Qwen/Qwen3-14B

replacements:
  - source: {kind: ConfigMap, name: hdflow-worker, fieldPath: data.HDFLOW_POOL}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.query]
        options: {delimiter: '"', index: 1}
