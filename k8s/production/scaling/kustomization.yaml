# Scales one pool's workers on that pool's jobs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - scaling.yaml

configurations:
  - references.yaml
