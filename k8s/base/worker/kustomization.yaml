# The workers of one pool. The base has them as the default pool, and k8s/pool again under another name.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - worker.yaml
  - ../../../cli/hdflow_cli/vllm_launcher

images:
  - {name: hdflow-serve-worker, newTag: 0.1.0}
  - {name: vllm/vllm-openai, newTag: v0.32.0}

configMapGenerator:
  - name: hdflow-worker
    literals:
      # It was tuned for the mode hybrid, so callers ask for the model `hdflow-hybrid`.
      - HDFLOW_MODEL=wenlinyao/HDFlow-Llama-3-8B-Instruct
      - HDFLOW_CONCURRENCY=64
      - HDFLOW_DRAIN_S=60
      - VLLM_ENABLE_CUDA_COMPATIBILITY=0
