apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hdflow-worker
spec:
  template:
    spec:
      initContainers:
        - name: vllm
          env:
            - {name: HDFLOW_ADAPTERS, value: /adapters}
          volumeMounts:
            - {name: adapters, mountPath: /adapters, readOnly: true}
      volumes:
        - name: adapters
          persistentVolumeClaim: {claimName: hdflow-adapters, readOnly: true}
