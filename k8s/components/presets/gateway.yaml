apiVersion: apps/v1
kind: Deployment
metadata:
  name: hdflow-gateway
spec:
  template:
    spec:
      containers:
        - name: gateway
          env:
            - {name: HDFLOW_PRESETS, value: /etc/hdflow/presets/presets.yaml}
          volumeMounts:
            - {name: presets, mountPath: /etc/hdflow/presets}
      volumes:
        - name: presets
          configMap: {name: hdflow-presets}
