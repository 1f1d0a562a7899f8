# Three Redis pods on three machines, each with a Sentinel. Gateways and all pools' workers follow the primary.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - guards.yaml

configMapGenerator:
  - name: hdflow-sentinel
    namespace: hdflow
    files: [configure.sh]

patches:
  - path: redis.yaml
  - target: {kind: Deployment, name: hdflow-gateway}
    path: gateway.yaml
  - target: {kind: StatefulSet, name: hdflow-worker.*}
    path: worker.yaml

images:
  - {name: redis, newTag: 7.4-alpine}
