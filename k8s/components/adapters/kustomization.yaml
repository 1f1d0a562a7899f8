# Serves the folders of `hdflow tune --lora` that are on your volume claim `hdflow-adapters`, each beside its base model.
# Every worker pod mounts the claim, and reads it when it starts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: StatefulSet, name: hdflow-worker.*}
    path: worker.yaml
