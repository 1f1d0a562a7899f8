# A StatefulSet, so that each pod keeps a model cache on any storage class, and an update needs no spare GPU.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hdflow-worker
spec:
  serviceName: hdflow-worker
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-worker}
  template:
    metadata:
      # The name is this pool's own. Services and network policies go by the component, which all pools share.
      labels: {app.kubernetes.io/name: hdflow-worker, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # HDFLOW_DRAIN_S, 10 s to hand back the rest, and then vLLM's own stop.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      initContainers:
        # As a sidecar, it gets SIGTERM only once the worker has drained.
        - name: vllm
          restartPolicy: Always
          image: vllm/vllm-openai
          # It converts a checkpoint that vLLM cannot read, adds the model's parsers, and becomes `vllm serve`.
          command: [python3, -m, vllm_launcher]
          args:
            - $(HDFLOW_MODEL)
            - --port=8080
            - --enable-prefix-caching
            - --enable-prompt-tokens-details
            - --disable-uvicorn-access-log
          ports: [{name: vllm, containerPort: 8080}]
          env:
            - name: HDFLOW_MODEL
              valueFrom:
                configMapKeyRef: {name: hdflow-worker, key: HDFLOW_MODEL}
            - name: VLLM_API_KEY
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_MODEL_API_KEY}
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: {name: hdflow, key: HF_TOKEN, optional: true}
            - {name: HOME, value: /home/vllm}
            - {name: PYTHONPATH, value: /opt/hdflow}
            # The image needs NVIDIA's driver R580. With "1", a datacentre GPU may have an older one.
            - name: VLLM_ENABLE_CUDA_COMPATIBILITY
              valueFrom:
                configMapKeyRef: {name: hdflow-worker, key: VLLM_ENABLE_CUDA_COMPATIBILITY}
            - {name: VLLM_NO_USAGE_STATS, value: "1"}
          resources:
            requests: {cpu: "2", memory: 12Gi}
            limits: {memory: 32Gi, nvidia.com/gpu: 1}
          volumeMounts:
            - {name: model-cache, mountPath: /home/vllm}
            - {name: launcher, mountPath: /opt/hdflow/vllm_launcher}
            - {name: shared-memory, mountPath: /dev/shm}
            - {name: tmp, mountPath: /tmp}
          # Half an hour to download, convert, load and compile the model.
          startupProbe:
            httpGet: {path: /health, port: vllm}
            periodSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: {path: /health, port: vllm}
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext:
            # The user that vLLM's image provides.
            runAsUser: 2000
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: worker
          image: hdflow-serve-worker
          ports: [{name: http, containerPort: 8001}]
          envFrom:
            - configMapRef: {name: hdflow-worker}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: hdflow, key: REDIS_PASSWORD}
            - name: HDFLOW_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@hdflow-redis:6379
            - {name: HDFLOW_MODEL_URL, value: "http://127.0.0.1:8080/v1"}
            - name: HDFLOW_MODEL_API_KEY
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_MODEL_API_KEY}
            - name: HDFLOW_LARGER_MODEL_API_KEY
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_LARGER_MODEL_API_KEY, optional: true}
            - {name: HDFLOW_SANDBOX_URL, value: "http://hdflow-sandbox:8002"}
            - name: HDFLOW_SANDBOX_TOKEN
              valueFrom:
                secretKeyRef: {name: hdflow, key: HDFLOW_SANDBOX_TOKEN}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            # For presets' embedders.
            - {name: model-cache, mountPath: /home/hdflow, subPath: worker}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 15
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: launcher
          configMap: {name: hdflow-vllm-launcher}
        - name: shared-memory
          emptyDir: {medium: Memory, sizeLimit: 4Gi}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    # The weights and vLLM's compiled kernels. A claim outlives its pod, so scaling up again needs no download.
    - metadata: {name: model-cache}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 60Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hdflow-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hdflow-worker}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
