# `promtool test rules monitoring/alerts_test.yml`. A sample is a minute. Each case lists every alert that fires.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy and healthy service
    interval: 1m
    input_series:
      - &gateway {series: 'up{namespace="n", job="hdflow-gateway", instance="a"}', values: 1x120}
      - &sandbox {series: 'up{namespace="n", job="hdflow-sandbox", instance="s"}', values: 1x120}
      - &redis {series: 'hdflow_redis_up{namespace="n", instance="a"}', values: 1x120}
      - &engine {series: 'hdflow_engine_up{namespace="n", instance="w"}', values: 1x120}
      - &queue {series: 'hdflow_pool_queue_depth{namespace="n", instance="a", pool="p"}', values: 9x120}
      - &workers {series: 'hdflow_pool_workers{namespace="n", instance="a", pool="p"}', values: 1x120}
      - &maxmemory {series: 'hdflow_redis_memory_max_bytes{namespace="n", instance="a"}', values: 100x120}
      - &ended {series: 'hdflow_pool_requests_total{namespace="n", pool="p"}', values: 0+100x120}
      - {series: 'hdflow_pool_refusals_total{namespace="n", pool="p"}', values: 0+4x120}
      - {series: 'hdflow_redis_memory_used_bytes{namespace="n", instance="a"}', values: 60x120}
      - {series: 'hdflow_redis_memory_short{namespace="n", instance="a"}', values: 0x120}
      - {series: 'hdflow_worker_wrong_model{namespace="n", instance="w", pool="p"}', values: 0x120}
      - &jobs {series: 'hdflow_requests_total{namespace="n", mode="auto"}', values: 0+100x120}
      - {series: 'up{namespace="n", job="hdflow-gateway", instance="b"}', values: 0x120}
      - {series: 'hdflow_failures_total{namespace="n", code="deadline_exceeded"}', values: 0+4x120}
      - {series: 'hdflow_failures_total{namespace="n", code="invalid_check"}', values: 0+50x120}
      - {series: 'hdflow_failures_total{namespace="n", code="too_many_tries"}', values: 3x120}
      - {series: 'hdflow_refusals_total{namespace="n", code="invalid_api_key"}', values: 0+50x120}
      - {series: 'hdflow_handbacks_total{namespace="n", reason="shutdown"}', values: 0+5x120}
      - {series: 'hdflow_escalations_total{namespace="n", reason="no_agreement"}', values: 0+80x120}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="60"}', values: 0+95x120}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="120"}', values: 0+100x120}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="+Inf"}', values: 0+100x120}
      - {series: 'hdflow_sandbox_programs_waiting{namespace="n"}', values: 3x120}
      - {series: 'vllm:num_preemptions_total{job="hdflow-vllm"}', values: 0+1x120}
    promql_expr_test:
      - {eval_time: 2h, expr: "max_over_time(ALERTS[2h])", exp_samples: []}

  - name: Redis and the sandbox restart
    interval: 1m
    input_series:
      - *gateway
      - {series: 'hdflow_redis_up{namespace="n", instance="a"}', values: 1 1 0 1x20}
      - {series: 'up{namespace="n", job="hdflow-sandbox", instance="s"}', values: 1 1 0 1x20}
      - {series: 'hdflow_refusals_total{namespace="n", code="store_unavailable"}', values: 0 0 50x20}
      - {series: 'hdflow_handbacks_total{namespace="n", reason="sandbox_error"}', values: 0 0 50x20}
    promql_expr_test:
      - {eval_time: 20m, expr: 'max_over_time(ALERTS{alertstate="firing"}[20m])', exp_samples: []}

  - name: the last gateway is gone
    interval: 1m
    input_series:
      - {series: 'up{namespace="n", job="hdflow-gateway", instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 3m, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', exp_samples: []}
      - {eval_time: 4m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowNoGateway"}', value: 1}]}

  - name: one gateway loses Redis, and its last figures are not believed
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - {series: 'hdflow_pool_queue_depth{namespace="n", instance="b", pool="p"}', values: 9x20}
      - {series: 'hdflow_pool_workers{namespace="n", instance="b", pool="p"}', values: 0x20}
      - {series: 'hdflow_redis_memory_short{namespace="n", instance="b"}', values: 1x20}
      - {series: 'hdflow_redis_up{namespace="n", instance="b"}', values: 0x20}
    promql_expr_test:
      - {eval_time: 20m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowRedisUnreachable"}', value: 1}]}

  - name: jobs wait, and the only worker is another pool's
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - *queue
      - *engine
      - {series: 'hdflow_pool_workers{namespace="n", instance="a", pool="p"}', values: 0x20}
      - {series: 'hdflow_pool_workers{namespace="n", instance="a", pool="other"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - {eval_time: 5m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowNoWorker"}', value: 1}]}

  - name: one engine of two is down
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - *queue
      - *workers
      - *engine
      - {series: 'hdflow_engine_up{namespace="n", instance="x"}', values: 0x20}
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - {eval_time: 15m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowEngineDown"}', value: 1}]}

  - name: a worker joins a pool that serves another model
    interval: 1m
    input_series:
      - *gateway
      - {series: 'hdflow_worker_wrong_model{namespace="n", instance="w", pool="p"}', values: 0x20}
      - {series: 'hdflow_worker_wrong_model{namespace="n", instance="x", pool="p"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - {eval_time: 5m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowPoolHasTwoModels"}', value: 1}]}

  - name: Redis fills, and then is short of memory every other minute
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - *maxmemory
      - {series: 'hdflow_redis_memory_used_bytes{namespace="n", instance="a"}', values: 75x10 85x10}
      - {series: 'hdflow_redis_memory_short{namespace="n", instance="a"}', values: 0x10 1 0 1 0 1 0}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowRedisMemoryFilling"}', value: 1}]}
      - eval_time: 14m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="HdflowRedisMemoryFilling"}', value: 1}
          - {labels: '{alertname="HdflowRedisMemoryShort"}', value: 1}

  - name: a Redis with no maxmemory
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - {series: 'hdflow_redis_memory_used_bytes{namespace="n", instance="a"}', values: 75x20}
      - {series: 'hdflow_redis_memory_max_bytes{namespace="n", instance="a"}', values: 0x20}
    promql_expr_test:
      - {eval_time: 20m, expr: *firing, exp_samples: []}

  - name: the sandbox stays down
    interval: 1m
    input_series:
      - *gateway
      - *redis
      - {series: 'up{namespace="n", job="hdflow-sandbox", instance="s"}', values: 0x20}
      - {series: 'hdflow_handbacks_total{namespace="n", reason="sandbox_error"}', values: 0+5x20}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowNoSandbox"}', value: 1}]}
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="HdflowNoSandbox"}', value: 1}
          - {labels: '{alertname="HdflowJobsHandedBack"}', value: 1}

  - name: failures pass 5% only when summed over gateways and codes
    interval: 1m
    input_series:
      - *gateway
      - *jobs
      - {series: 'hdflow_failures_total{namespace="n", instance="a", code="deadline_exceeded"}', values: 0+3x20}
      - {series: 'hdflow_failures_total{namespace="n", instance="b", code="engine_error"}', values: 0+3x20}
    promql_expr_test:
      - {eval_time: 12m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowJobsFailing"}', value: 1}]}

  - name: one job is given up
    interval: 1m
    input_series:
      - *gateway
      - *jobs
      - {series: 'hdflow_failures_total{namespace="n", code="too_many_tries"}', values: 0 0 1x60}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowJobKilledWorkers"}', value: 1}]}
      - {eval_time: 40m, expr: *firing, exp_samples: []}

  - name: overload
    interval: 1m
    input_series:
      - *gateway
      - *ended
      - {series: 'hdflow_pool_refusals_total{namespace="n", pool="p"}', values: 0+10x20}
      - {series: 'hdflow_refusals_total{namespace="n", code="queue_full"}', values: 0+5x20}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="60"}', values: 0+80x20}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="120"}', values: 0+100x20}
      - {series: 'hdflow_queue_wait_seconds_bucket{namespace="n", le="+Inf"}', values: 0+100x20}
      - {series: 'hdflow_sandbox_programs_waiting{namespace="n"}', values: 5x20}
      - {series: 'vllm:num_preemptions_total{job="hdflow-vllm"}', values: 0+10x20}
    promql_expr_test:
      - {eval_time: 7m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowRefusingJobs"}', value: 1}]}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="HdflowRefusingJobs"}', value: 1}
          - {labels: '{alertname="HdflowQueueSlow"}', value: 1}
          - {labels: '{alertname="HdflowPoolOverloaded"}', value: 1}
          - {labels: '{alertname="HdflowSandboxBusy"}', value: 1}
          - {labels: '{alertname="HdflowEngineOutOfCache"}', value: 1}

  - name: nearly all jobs escalate, in one busy installation and one that is nearly idle
    interval: 1m
    input_series:
      - *gateway
      - *jobs
      - {series: 'hdflow_escalations_total{namespace="n", reason="no_agreement"}', values: 0+95x60}
      - {series: 'hdflow_requests_total{namespace="idle", mode="auto"}', values: 0 3x60}
      - {series: 'hdflow_escalations_total{namespace="idle", reason="no_agreement"}', values: 0 3x60}
    promql_expr_test:
      - {eval_time: 40m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowMostJobsEscalate"}', value: 1}]}

  - name: audits stop one preset of two
    interval: 1m
    input_series:
      - *gateway
      - *sandbox
      - *redis
      - {series: 'hdflow_preset_stopped{namespace="n", instance="a", preset="tickets"}', values: 0 1x20}
      - {series: 'hdflow_preset_stopped{namespace="n", instance="a", preset="receipts"}', values: 0x21}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: [{labels: '{alertname="HdflowPresetStopped"}', value: 1}]}
