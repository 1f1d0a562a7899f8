# Production for many teams: two pools, presets, and a Redis that survives the loss of a machine.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hdflow

resources:
  - ../production
  - ../pool

components:
  - ../components/presets
  - ../components/sentinel

configMapGenerator:
  - name: hdflow-presets
    namespace: hdflow
    files: [presets.yaml]
