# This folder as a ConfigMap, which k8s/base mounts into vLLM's container.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

configMapGenerator:
  - name: hdflow-vllm-launcher
    files: [__init__.py, __main__.py, adapters.py, arguments.py, parsers.py, pickles.py, source.py, template.py,
      weights.py, tool_calls.jinja]
