apiVersion: apps/v1
kind: Deployment
metadata:
  name: hdflow-sandbox
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-sandbox}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hdflow-sandbox, app.kubernetes.io/component: sandbox}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hdflow-sandbox}
      containers:
        - name: sandbox
          image: hdflow-serve-sandbox
          ports: [{name: http, containerPort: 8002}]
          envFrom:
            - configMapRef: {name: hdflow-sandbox}
          env:
            - name: HDFLOW_SANDBOX_TOKEN_SHA256
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_SANDBOX_TOKEN_SHA256}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            # 200 MiB, and the memory and write limits of each program that runs at once.
            limits: {cpu: "4", memory: 3Gi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 320Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: hdflow-sandbox
  labels: {app.kubernetes.io/name: hdflow-sandbox}
spec:
  selector: {app.kubernetes.io/name: hdflow-sandbox}
  ports: [{name: http, port: 8002}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hdflow-sandbox
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hdflow-sandbox}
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
  name: hdflow-sandbox
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-sandbox}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
