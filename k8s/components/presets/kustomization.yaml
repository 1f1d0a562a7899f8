# Gives the gateways presets.yaml from the ConfigMap `hdflow-presets`, which your overlay generates.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: hdflow-gateway}
    path: gateway.yaml
