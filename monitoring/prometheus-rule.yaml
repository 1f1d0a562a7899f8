# build.py writes this from alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hdflow
spec:
  groups:
  - name: hdflow-outages
    rules:
    - alert: HdflowNoGateway
      expr: absent(up{job="hdflow-gateway"} == 1)
      for: 2m
      labels:
        severity: critical
      annotations:
        summary: No gateway answers Prometheus.
        action: Read the gateways' logs. A bad setting stops one with a line that
          names it.
    - alert: HdflowRedisUnreachable
      expr: hdflow_redis_up == 0
      for: 2m
      labels:
        severity: critical
      annotations:
        summary: A gateway cannot reach Redis, and refuses new jobs.
        action: Read its /readyz. Check Redis's log, memory and volume, and that both
          have the same password.
    - alert: HdflowRedisMemoryShort
      expr: max by (namespace) (avg_over_time(hdflow_redis_memory_short[5m]) and hdflow_redis_up
        == 1) > 0.25
      labels:
        severity: critical
      annotations:
        summary: Redis is short of memory, so new jobs are refused.
        action: Raise maxmemory together with the container's memory, or lower HDFLOW_RESULT_TTL_S.
    - alert: HdflowNoWorker
      expr: max by (namespace, pool) (hdflow_pool_queue_depth > 0 and hdflow_pool_workers
        == 0 and ignoring (pool) hdflow_redis_up == 1)
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: A pool has queued jobs and no ready worker.
        action: Look for workers that wait for a GPU or a download, and for a preset
          that misspells the pool.
    - alert: HdflowPoolHasTwoModels
      expr: max by (namespace, pool) (hdflow_worker_wrong_model) == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: A worker takes no jobs, because its pool serves another model.
        action: Its log names both models. Give it its own HDFLOW_POOL, or stop the
          pool's older workers.
    - alert: HdflowNoSandbox
      expr: group by (namespace) (hdflow_redis_up) unless on (namespace) up{job="hdflow-sandbox"}
        == 1
      for: 2m
      labels:
        severity: critical
      annotations:
        summary: No sandbox answers, so jobs that run a program wait.
        action: Read the sandbox's log. It refuses to start without Landlock or seccomp,
          and says which is missing.
    - alert: HdflowEngineDown
      expr: hdflow_engine_up == 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: A worker has had no engine for 15 minutes.
        action: Read that worker's /readyz and its engine's log. A 401 there means
          that their keys differ.
  - name: hdflow-jobs
    rules:
    - alert: HdflowJobsFailing
      expr: sum by (namespace) (rate(hdflow_failures_total{code!~"context_length_exceeded|invalid_check|engine_rejected"}[10m]))
        / sum by (namespace) (rate(hdflow_requests_total[10m])) > 0.05
      for: 10m
      labels:
        severity: critical
      annotations:
        summary: Over 5% of jobs fail through no fault in the request.
        action: See the panel "Failures". Add workers for deadline_exceeded, and read
          their logs for other codes.
    - alert: HdflowRefusingJobs
      expr: sum by (namespace, code) (rate(hdflow_refusals_total{code=~"queue_full|store_unavailable"}[2m]))
        > 0
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: Callers have been getting a 503 for 5 minutes.
        action: For queue_full, add workers. Otherwise check that Redis is up, and
          its replicas too.
    - alert: HdflowJobKilledWorkers
      expr: sum by (namespace) (increase(hdflow_failures_total{code="too_many_tries"}[30m]))
        > 0
      labels:
        severity: warning
      annotations:
        summary: A job was given up, because the workers that ran it kept dying.
        action: Look for workers that ran out of memory, and for the job ids in the
          last lines that they logged.
    - alert: HdflowJobsHandedBack
      expr: sum by (namespace, reason) (rate(hdflow_handbacks_total{reason!="shutdown"}[5m]))
        > 0
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: Workers keep giving jobs back to the queue.
        action: For unsupported_job, upgrade the workers. Otherwise read the log of
          the part that the reason names.
    - alert: HdflowMostJobsEscalate
      expr: sum by (namespace) (increase(hdflow_escalations_total[1h])) / (sum by
        (namespace) (increase(hdflow_requests_total{mode=~"auto|hybrid"}[1h])) > 50)
        > 0.9
      for: 30m
      labels:
        severity: info
      annotations:
        summary: Over 90% of auto and hybrid jobs take the slow route.
        action: See the panel "Why jobs went slow". If it began with a new model or
          prompt, read a few traces.
  - name: hdflow-capacity
    rules:
    - alert: HdflowQueueSlow
      expr: histogram_quantile(0.9, sum by (namespace, le) (rate(hdflow_queue_wait_seconds_bucket[10m])))
        > 60
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: One job in ten waits over a minute for a worker.
        action: Add workers, or raise the autoscaler's maximum. A large batch of background
          jobs also causes it.
    - alert: HdflowPoolOverloaded
      expr: sum by (namespace, pool) (rate(hdflow_pool_refusals_total[5m])) / sum
        by (namespace, pool) (rate(hdflow_pool_requests_total[5m])) > 0.05
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: A pool keeps refusing jobs that it could not finish in time.
        action: Add workers to that pool, or raise its autoscaler's maximum.
    - alert: HdflowRedisMemoryFilling
      expr: max by (namespace) (hdflow_redis_memory_used_bytes / (hdflow_redis_memory_max_bytes
        > 0) and hdflow_redis_up == 1) > 0.7
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: Redis holds over 70% of its maxmemory.
        action: Raise maxmemory together with the container's memory, or lower HDFLOW_RESULT_TTL_S.
    - alert: HdflowPresetStopped
      expr: max by (namespace, preset) (hdflow_preset_stopped and ignoring (preset)
        hdflow_redis_up == 1) > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: Audits show that a preset's precision no longer holds, so all its
          answers go to review.
        action: GET /presets/NAME has the figures. Work through its review queue,
          and then run `hdflow learn NAME`.
    - alert: HdflowSandboxBusy
      expr: sum by (namespace) (avg_over_time(hdflow_sandbox_programs_waiting[5m]))
        > 4
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: Programs are queuing for the sandbox.
        action: Add sandboxes, or raise HDFLOW_SANDBOX_MAX_PROGRAMS together with
          their CPU and memory.
    - alert: HdflowEngineOutOfCache
      expr: rate(vllm:num_preemptions_total{job="hdflow-vllm"}[5m]) > 0.1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: vLLM's KV cache is full, so it drops calls and computes them again.
        action: Lower HDFLOW_CONCURRENCY and the autoscaler's threshold, or use a
          GPU with more memory.
