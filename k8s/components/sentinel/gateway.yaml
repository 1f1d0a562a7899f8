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
            # Named again, so that it stays ahead of the variable that uses it.
            - name: REDIS_PASSWORD
            - name: HDFLOW_REDIS_URL
              value: "redis+sentinel://:$(REDIS_PASSWORD)@hdflow-redis-0.hdflow-redis,hdflow-redis-1.hdflow-redis,\
                hdflow-redis-2.hdflow-redis/hdflow?replicas=1&sentinel_password=$(REDIS_PASSWORD)"
