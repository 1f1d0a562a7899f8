"""What only a worker knows. Ended jobs are counted by the gateways, so that a killed worker loses no count."""

from prometheus_client import Counter, Gauge

JOBS = Gauge("hdflow_worker_jobs", "Jobs that this worker is running.")
ENGINE_UP = Gauge("hdflow_engine_up", "1 if this worker's engine answered its last probe.")
WRONG_MODEL = Gauge("hdflow_worker_wrong_model", "1 while its pool serves another model than its engine.", ["pool"])
HANDBACKS = Counter("hdflow_handbacks_total", "Jobs that this worker gave back to the queue.", ["reason"])

for _reason in ("engine_error", "sandbox_error", "unsupported_job", "shutdown"):
    HANDBACKS.labels(_reason)
