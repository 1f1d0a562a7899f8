# The whole service on one machine. docs/deployment.md explains it.
#
#   (umask 077; k8s/make-secrets > .env)
#   docker compose up --wait                  # on an NVIDIA GPU
#   docker compose --profile cpu up --wait    # on the CPU
name: hdflow

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # It rotates, which the default does not.

x-role: &role
  <<: *service
  pull_policy: build
  read_only: true
  init: true
  # HDFLOW_DRAIN_S or HDFLOW_SHUTDOWN_S, and time to hand back the rest.
  stop_grace_period: 40s

x-api-keys: &api-keys ${HDFLOW_API_KEYS:?run k8s/make-secrets > .env}
x-model-key: &model-key ${HDFLOW_MODEL_API_KEY:?run k8s/make-secrets > .env}
x-redis-password: &redis-password ${REDIS_PASSWORD:?run k8s/make-secrets > .env}
x-redis-url: &redis-url redis://:${REDIS_PASSWORD:-}@redis:6379

x-worker-variables: &worker-variables
  HDFLOW_REDIS_URL: *redis-url
  HDFLOW_PROFILE: ${HDFLOW_PROFILE:-}
  HDFLOW_LARGER_MODEL_URL: ${HDFLOW_LARGER_MODEL_URL:-}
  HDFLOW_LARGER_MODEL: ${HDFLOW_LARGER_MODEL:-}
  HDFLOW_LARGER_MODEL_API_KEY: ${HDFLOW_LARGER_MODEL_API_KEY:-}
  HDFLOW_SANDBOX_URL: http://sandbox:8002
  HDFLOW_SANDBOX_TOKEN: ${HDFLOW_SANDBOX_TOKEN:?run k8s/make-secrets > .env}

x-worker-networks: &worker-networks
  default:
    aliases: [workers] # The name by which Prometheus finds either kind.
  queue:
  sandbox:

services:
  gateway:
    <<: *role
    image: hdflow-serve-gateway
    build: {context: ., target: gateway}
    environment:
      HDFLOW_API_KEYS: *api-keys
      HDFLOW_PRESETS: ${PRESETS_DIR:+/presets/presets.yaml}
      HDFLOW_REDIS_URL: *redis-url
    # A path such as ./presets, which holds presets.yaml and any policies that it names. Else an empty volume.
    volumes: ["${PRESETS_DIR:-presets}:/presets:ro"]
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1:8000}:8000"]
    networks: [default, queue]

  redis:
    <<: *service
    image: redis:7.4-alpine
    user: redis
    read_only: true
    command: [sh, /etc/redis/erasing.sh, redis-server, /etc/redis/redis.conf, --requirepass, *redis-password]
    stop_grace_period: 40s # For a last rewrite of its file.
    environment:
      REDISCLI_AUTH: *redis-password
    volumes:
      - ./k8s/base/redis.conf:/etc/redis/redis.conf:ro
      - ./k8s/base/erasing.sh:/etc/redis/erasing.sh:ro
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 10s
      start_period: 1m
    networks: [queue]

  sandbox:
    <<: *role
    image: hdflow-serve-sandbox
    build: {context: ., target: sandbox}
    environment:
      HDFLOW_SANDBOX_TOKEN_SHA256: ${HDFLOW_SANDBOX_TOKEN_SHA256:?run k8s/make-secrets > .env}
      HDFLOW_SANDBOX_ALLOW_MISSING: ${HDFLOW_SANDBOX_ALLOW_MISSING:-}
    tmpfs: ["/tmp:size=320m,mode=1777"]
    mem_limit: 3g
    pids_limit: 640
    networks: [sandbox]

  worker:
    <<: *role
    profiles: ["", gpu] # The empty name stands for no --profile.
    image: hdflow-serve-worker
    build: {context: ., target: worker}
    environment:
      <<: *worker-variables
      HDFLOW_MODEL_URL: http://vllm:8080/v1
      HDFLOW_MODEL_API_KEY: *model-key
    volumes: ["worker:/home/hdflow"] # For presets' embedders.
    networks: *worker-networks
    # These also set the order of stopping, so that a draining worker still has all three.
    depends_on: [redis, sandbox, vllm]

  vllm:
    <<: *service
    profiles: ["", gpu]
    image: vllm/vllm-openai:v0.32.0
    user: "2000:0"
    # It converts a checkpoint that vLLM cannot read, adds the model's parsers, and becomes `vllm serve`.
    entrypoint: [python3, -m, vllm_launcher]
    command:
      # The default was tuned for the mode hybrid, so callers ask for the model `hdflow-hybrid`.
      - ${HDFLOW_MODEL:-wenlinyao/HDFlow-Llama-3-8B-Instruct}
      - --port=8080
      - --enable-prefix-caching
      - --enable-prompt-tokens-details
      - --disable-uvicorn-access-log
    environment:
      HOME: /home/vllm
      PYTHONPATH: /opt/hdflow
      HDFLOW_ADAPTERS: /adapters
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_API_KEY: *model-key
      VLLM_ENABLE_CUDA_COMPATIBILITY: ${VLLM_ENABLE_CUDA_COMPATIBILITY:-0}
      VLLM_NO_USAGE_STATS: "1"
    volumes:
      - ./cli/hdflow_cli/vllm_launcher:/opt/hdflow/vllm_launcher:ro
      - vllm:/home/vllm
      # A path such as ./models, which holds folders of `hdflow tune --lora`. Else an empty volume.
      - ${HDFLOW_ADAPTERS:-adapters}:/adapters:ro
    shm_size: 4g
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/health"]
      interval: 10s
      start_period: 30m

  # `hdflow serve` runs llama.cpp beside a worker. Its own gateway is not published, and serves probes and metrics.
  worker-cpu:
    <<: *role
    profiles: [cpu]
    image: hdflow-serve-local
    build: {context: ., target: local}
    environment:
      <<: *worker-variables
      HDFLOW_API_KEYS: *api-keys
      HDFLOW_PORT: "8001"
      HDFLOW_LOG_LEVEL: info
      HDFLOW_MODEL: ${HDFLOW_MODEL:-}
      HF_TOKEN: ${HF_TOKEN:-}
    tmpfs: [/tmp]
    volumes: ["worker-cpu:/home/hdflow"]
    networks: *worker-networks
    depends_on: [redis, sandbox]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.16.0
    read_only: true
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    networks: [default, sandbox]

  grafana:
    <<: *service
    image: grafana/grafana:13.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run k8s/make-secrets > .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/hdflow-reasoning.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - ./monitoring/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./monitoring/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./monitoring/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

networks:
  queue:
    internal: true
  sandbox:
    internal: true
    driver_opts:
      # Without it, the host's own services can be reached from an internal network. It needs Docker 28.
      com.docker.network.bridge.gateway_mode_ipv4: isolated

volumes:
  redis:
  vllm:
  adapters:
  presets:
  worker:
  worker-cpu:
  prometheus:
  grafana:
