apiVersion: apps/v1
kind: Deployment
metadata:
  name: hdflow-gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hdflow-gateway}
    spec:
      automountServiceAccountToken: false
      # The variables of service links would have the same prefix as the settings.
      enableServiceLinks: false
      # The pause below, HDFLOW_SHUTDOWN_S and 10 s.
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hdflow-gateway}
      containers:
        - name: gateway
          image: hdflow-serve-gateway
          ports: [{name: http, containerPort: 8000}]
          envFrom:
            - configMapRef: {name: hdflow-gateway}
          env:
            - name: HDFLOW_API_KEYS
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_API_KEYS}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: hdflow, key: REDIS_PASSWORD}
            - name: HDFLOW_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@hdflow-redis:6379
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          # A new gateway that cannot use Redis holds up its rollout.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # Not /readyz, which fails on all gateways together. While Redis is full, callers can still read their results.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Load balancers go on sending requests for a moment, and SIGTERM closes the port at once.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: hdflow-gateway
  labels: {app.kubernetes.io/name: hdflow-gateway}
spec:
  selector: {app.kubernetes.io/name: hdflow-gateway}
  ports: [{name: http, port: 8000}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hdflow-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hdflow-gateway}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hdflow-gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-gateway}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
