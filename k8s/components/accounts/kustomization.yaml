# Gives the gateways accounts.yaml from the Secret `hdflow-accounts`, which you create.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: hdflow-gateway}
    path: gateway.yaml
