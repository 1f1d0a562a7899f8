# The dashboards, by uid. `python monitoring/build.py` turns them into Grafana's JSON.
#
# A panel has a `title`, a `unit`, and `queries` by their legend. `about` is its help, and `stacked` piles the series up.
# The type is `timeseries` unless it says `stat`, which is one number. The panels of a row share its width.
# In a query, $N stands for the chosen installation and $R for the window of a rate.

hdflow-reasoning:
  title: hdflow / Reasoning
  rows:
    In this time range:
      - title: Jobs
        type: stat
        unit: short
        queries:
          jobs: round(sum(increase(hdflow_requests_total{$N}[$__range])))
      - title: Took the fast route
        about: Of the jobs whose mode chooses a route, which are auto and hybrid.
        type: stat
        unit: percentunit
        queries:
          fast: >-
            sum(increase(hdflow_requests_total{$N, mode=~"auto|hybrid", route="fast"}[$__range]))
            / sum(increase(hdflow_requests_total{$N, mode=~"auto|hybrid", route!="none"}[$__range]))
      - title: Verified by a check or by agreement
        about: Of the jobs that succeeded. The model's own verdict is left out, as it is the weakest evidence.
        type: stat
        unit: percentunit
        queries:
          verified: >-
            sum(increase(hdflow_verifications_total{$N, verified_by=~"check|agreement"}[$__range]))
            / sum(increase(hdflow_verifications_total{$N}[$__range]))
      - title: Generated tokens for each job
        type: stat
        unit: short
        queries:
          tokens: >-
            sum(increase(hdflow_tokens_total{$N, kind="completion"}[$__range]))
            / sum(increase(hdflow_requests_total{$N}[$__range]))

    Fast and slow:
      - title: Share of each route
        about: Of auto and hybrid jobs, counted when they end.
        unit: percentunit
        stacked: true
        queries:
          "{{route}}": >-
            sum by (route) (rate(hdflow_requests_total{$N, mode=~"auto|hybrid", route!="none"}[$R]))
            / ignoring (route) group_left sum(rate(hdflow_requests_total{$N, mode=~"auto|hybrid", route!="none"}[$R]))
      - title: Why jobs went slow
        about: The route_reason of auto and hybrid jobs that took the slow route.
        unit: opm
        stacked: true
        queries:
          "{{reason}}": 60 * sum by (reason) (rate(hdflow_escalations_total{$N}[$R]))
      - title: Jobs by mode
        unit: opm
        stacked: true
        queries:
          "{{mode}}": 60 * sum by (mode) (rate(hdflow_requests_total{$N}[$R]))

    Rungs and confidence:
      - title: Share of jobs on each rung
        about: How far auto climbed. 0 is a classifier, 1 quick trials, 2 thinking and repairs, and 3 the larger model.
        unit: percentunit
        stacked: true
        queries:
          rung {{rung}}: >-
            sum by (rung) (rate(hdflow_rung_jobs_total{$N}[$R]))
            / ignoring (rung) group_left sum(rate(hdflow_rung_jobs_total{$N}[$R]))
      - title: Spread of confidence
        about: Of the answers that have one. A fall suggests harder traffic or a changed model.
        unit: percentunit
        queries:
          90%: histogram_quantile(0.9, sum by (le) (rate(hdflow_confidence_bucket{$N}[$R])))
          median: histogram_quantile(0.5, sum by (le) (rate(hdflow_confidence_bucket{$N}[$R])))
          10%: histogram_quantile(0.1, sum by (le) (rate(hdflow_confidence_bucket{$N}[$R])))
      - title: Tokens by model
        unit: suffix:/s
        stacked: true
        queries:
          "{{model}}, {{kind}}": sum by (model, kind) (rate(hdflow_model_tokens_total{$N, kind!="cached"}[$R]))

    Presets:
      - title: Share accepted
        unit: percentunit
        queries:
          "{{preset}}": >-
            sum by (preset) (rate(hdflow_preset_jobs_total{$N, decision="accept"}[$R]))
            / sum by (preset) (rate(hdflow_preset_jobs_total{$N, decision!="none"}[$R]))
      - title: Audited accuracy
        about: Of accepted answers that were drawn at random and reviewed, for the version in use.
        unit: percentunit
        queries:
          "{{preset}}": 1 - max by (preset) (hdflow_preset_audits_wrong{$N} / (hdflow_preset_audits{$N} > 0))
      - title: Waiting for review
        unit: short
        queries:
          "{{preset}}": max by (preset) (hdflow_preset_review_depth{$N})

    What presets spend:
      - title: Answers by rung
        unit: opm
        stacked: true
        queries:
          "{{preset}}, rung {{rung}}": 60 * sum by (preset, rung) (rate(hdflow_preset_jobs_total{$N}[$R]))
      - title: Generated tokens for each answer
        unit: short
        queries:
          "{{preset}}": >-
            sum by (preset) (rate(hdflow_preset_tokens_total{$N, kind="completion"}[$R]))
            / sum by (preset) (rate(hdflow_preset_jobs_total{$N}[$R]))

    Tokens:
      - title: Generated tokens by route
        about: A job's tokens are counted when it ends.
        unit: suffix:/s
        stacked: true
        queries:
          "{{route}}": sum by (route) (rate(hdflow_tokens_total{$N, kind="completion"}[$R]))
      - title: Generated tokens by stage
        unit: suffix:/s
        stacked: true
        queries:
          "{{stage}}": sum by (stage) (rate(hdflow_stage_tokens_total{$N, kind="completion"}[$R]))
      - title: Generated tokens for each job, by route
        unit: short
        queries:
          "{{route}}": >-
            sum by (route) (rate(hdflow_tokens_total{$N, kind="completion", route!="none"}[$R]))
            / sum by (route) (rate(hdflow_requests_total{$N}[$R]))

    Prompts:
      - title: Prompt tokens by route
        unit: suffix:/s
        stacked: true
        queries:
          "{{route}}": sum by (route) (rate(hdflow_tokens_total{$N, kind="prompt"}[$R]))
      - title: Prompt tokens by stage
        unit: suffix:/s
        stacked: true
        queries:
          "{{stage}}": sum by (stage) (rate(hdflow_stage_tokens_total{$N, kind="prompt"}[$R]))
      - title: Prompt tokens from the prefix cache
        about: vLLM reports them only with --enable-prompt-tokens-details.
        unit: percentunit
        queries:
          cached: >-
            sum(rate(hdflow_tokens_total{$N, kind="cached"}[$R])) / sum(rate(hdflow_tokens_total{$N, kind="prompt"}[$R]))

    Verification:
      - title: What verified the answer
        about: Of the jobs that succeeded. This is evidence, and not accuracy, which `hdflow eval` measures.
        unit: percentunit
        stacked: true
        queries:
          "{{verified_by}}": >-
            sum by (verified_by) (rate(hdflow_verifications_total{$N}[$R]))
            / ignoring (verified_by) group_left sum(rate(hdflow_verifications_total{$N}[$R]))
      - title: Verified in any way, by mode
        unit: percentunit
        queries:
          "{{mode}}": >-
            sum by (mode) (rate(hdflow_verifications_total{$N, verified_by!="none"}[$R]))
            / sum by (mode) (rate(hdflow_verifications_total{$N}[$R]))

hdflow-operations:
  title: hdflow / Operations
  rows:
    Now:
      - title: Gateways with Redis
        type: stat
        unit: short
        queries:
          gateways: sum(hdflow_redis_up{$N, job="hdflow-gateway"}) or vector(0)
      - title: Workers with an engine
        type: stat
        unit: short
        queries:
          workers: sum(hdflow_engine_up{$N}) or vector(0)
      - title: Sandboxes
        type: stat
        unit: short
        queries:
          sandboxes: sum(up{$N, job="hdflow-sandbox"}) or vector(0)
      - title: Alerts firing
        type: stat
        unit: short
        queries:
          alerts: count(ALERTS{alertname=~"Hdflow.*", alertstate="firing"}) or vector(0)

    Jobs:
      - title: Ended jobs
        unit: opm
        stacked: true
        queries:
          "{{status}}": 60 * sum by (status) (rate(hdflow_requests_total{$N}[$R]))
      - title: Failures
        about: docs/api.md explains each code.
        unit: opm
        stacked: true
        queries:
          "{{code}}": 60 * sum by (code) (rate(hdflow_failures_total{$N}[$R]))
      - title: Refused requests
        unit: opm
        stacked: true
        queries:
          "{{code}}": 60 * sum by (code) (rate(hdflow_refusals_total{$N}[$R]))

    Latency:
      - title: Time to the result, by route
        about: From acceptance, so with the time in the queue.
        unit: s
        queries:
          "{{route}}, median": >-
            histogram_quantile(0.5, sum by (route, le) (rate(hdflow_request_duration_seconds_bucket{$N}[$R])))
          "{{route}}, 95%": >-
            histogram_quantile(0.95, sum by (route, le) (rate(hdflow_request_duration_seconds_bucket{$N}[$R])))
      - title: Time to the result, by mode
        unit: s
        queries:
          "{{mode}}, 95%": >-
            histogram_quantile(0.95, sum by (mode, le) (rate(hdflow_request_duration_seconds_bucket{$N}[$R])))
      - title: Time in the queue
        about: Until a worker first took the job. It is counted when the job ends.
        unit: s
        queries:
          median: histogram_quantile(0.5, sum by (le) (rate(hdflow_queue_wait_seconds_bucket{$N}[$R])))
          95%: histogram_quantile(0.95, sum by (le) (rate(hdflow_queue_wait_seconds_bucket{$N}[$R])))

    Queue:
      - title: Open jobs by pool
        about: A pool's workers are scaled on the sum of its two.
        unit: short
        stacked: true
        queries:
          "{{pool}}, running": max by (pool) (hdflow_pool_jobs_running{$N} and ignoring (pool) hdflow_redis_up == 1)
          "{{pool}}, queued": max by (pool) (hdflow_pool_queue_depth{$N} and ignoring (pool) hdflow_redis_up == 1)
      - title: Jobs on each worker
        unit: short
        queries:
          "{{instance}}": hdflow_worker_jobs{$N}
      - title: Jobs handed back
        unit: opm
        stacked: true
        queries:
          "{{reason}}": 60 * sum by (reason) (rate(hdflow_handbacks_total{$N}[$R]))

    Capacity:
      - title: Ready workers by pool
        unit: short
        queries:
          "{{pool}}": max by (pool) (hdflow_pool_workers{$N} and ignoring (pool) hdflow_redis_up == 1)
      - title: Redis memory
        about: New jobs are refused from 85% of maxmemory.
        unit: bytes
        queries:
          used: max(hdflow_redis_memory_used_bytes{$N} and hdflow_redis_up == 1)
          maxmemory: max(hdflow_redis_memory_max_bytes{$N} and hdflow_redis_up == 1)

    Accounts:
      - title: Tokens by account
        about: Prompt and generated tokens, by the name of the caller's key. Keys with no name count as unnamed.
        unit: suffix:/s
        stacked: true
        queries:
          "{{account}}": sum by (account) (rate(hdflow_account_tokens_total{$N, kind!="cached"}[$R]))
      - title: Daily quota used
        about: Since midnight UTC.
        unit: percentunit
        queries:
          "{{account}}": >-
            max by (account)
            (hdflow_account_tokens_today{$N} / hdflow_account_daily_tokens and ignoring (account) hdflow_redis_up == 1)

    Sandbox:
      - title: Programs by outcome
        about: Errors and time-outs are faults of the programs, and not of the sandbox.
        unit: opm
        stacked: true
        queries:
          "{{status}}": 60 * sum by (status) (rate(hdflow_sandbox_runs_total{$N}[$R]))
      - title: Time for a program
        unit: s
        queries:
          median: histogram_quantile(0.5, sum by (le) (rate(hdflow_sandbox_run_duration_seconds_bucket{$N}[$R])))
          95%: histogram_quantile(0.95, sum by (le) (rate(hdflow_sandbox_run_duration_seconds_bucket{$N}[$R])))
      - title: Load on the sandboxes
        unit: short
        queries:
          running: sum(hdflow_sandbox_programs_running{$N})
          waiting: sum(hdflow_sandbox_programs_waiting{$N})
          restarts of a warm parent: sum(increase(hdflow_sandbox_parent_restarts_total{$N}[$R]))

    vLLM:
      - title: Calls in the engines
        unit: short
        stacked: true
        queries:
          running: sum(vllm:num_requests_running{$N})
          waiting: sum(vllm:num_requests_waiting{$N})
      - title: Engine throughput
        unit: suffix:/s
        queries:
          generated tokens: sum(rate(vllm:generation_tokens_total{$N}[$R]))
          prompt tokens: sum(rate(vllm:prompt_tokens_total{$N}[$R]))
      - title: Engine latency
        unit: s
        queries:
          first token, 95%: >-
            histogram_quantile(0.95, sum by (le) (rate(vllm:time_to_first_token_seconds_bucket{$N}[$R])))
          next token, 95%: >-
            histogram_quantile(0.95, sum by (le) (rate(vllm:inter_token_latency_seconds_bucket{$N}[$R])))

    vLLM's cache:
      - title: KV cache in use
        unit: percentunit
        queries:
          "{{instance}}": max by (instance) (vllm:kv_cache_usage_perc{$N})
      - title: Prefix cache hits
        unit: percentunit
        queries:
          hits: sum(rate(vllm:prefix_cache_hits_total{$N}[$R])) / sum(rate(vllm:prefix_cache_queries_total{$N}[$R]))
      - title: Preemptions
        about: Calls that were dropped for want of KV cache, and computed again.
        unit: opm
        queries:
          "{{instance}}": 60 * sum by (instance) (rate(vllm:num_preemptions_total{$N}[$R]))
