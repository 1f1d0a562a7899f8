# The base, with metrics, alerts, dashboards and scaling of the workers. It needs the Prometheus Operator and KEDA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hdflow

resources:
  - ../base
  - ../../monitoring
  - scraping.yaml
  - scaling
