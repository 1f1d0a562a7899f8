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
            - {name: HDFLOW_ACCOUNTS, value: /etc/hdflow/accounts/accounts.yaml}
          volumeMounts:
            - {name: accounts, mountPath: /etc/hdflow/accounts}
      volumes:
        - name: accounts
          secret: {secretName: hdflow-accounts}
