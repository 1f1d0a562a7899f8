"""Makes dump.rdb. Run it in a checkout of release 0.1.0, with that checkout's Python: `python make.py FOLDER`."""

import json
import sys
from pathlib import Path

sys.path.insert(0, ".")
from tests.support import RedisServer, Reply, Stack, eventually

CENTURY_S = 100 * 365 * 86400
PROBLEM = "What is 6 times 7?"
CHAT = {"model": "hdflow-fast", "messages": [{"role": "user", "content": PROBLEM}], "temperature": 0.5, "stop": "END"}
folder, jobs = Path(sys.argv[1]), {}


def post(name, path, body):
    response = stack.http.post(path, json=body, headers={"Idempotency-Key": name})
    jobs[name] = {"id": response.raise_for_status().headers["x-hdflow-id"], "path": path, "body": body}


with RedisServer(folder, "--appendonly", "no") as server:
    lasting = dict.fromkeys(("default_timeout_s", "max_timeout_s", "result_ttl_s"), CENTURY_S)
    stack = Stack(server.url, "http://127.0.0.1:1", api_keys=["released-key"], concurrency=1, **lasting)
    stack.add_gateway()
    stack.add_worker()
    post("ended", "/solve", {"problem": PROBLEM, "mode": "hybrid", "options": {"max_repairs": 1}})
    post("ended chat", "/v1/chat/completions", CHAT)
    for job in jobs.values():
        job["result"] = stack.http.get(f"/solve/{job['id']}").json()
        job["trace"] = stack.http.get(f"/solve/{job['id']}/trace").json()
    stack.engine.script(verify=Reply("Looks right. FINAL ASSESSMENT: YES", stall_after=1))
    post("running", "/solve", {"problem": PROBLEM, "mode": "hybrid", "background": True})
    eventually(lambda: stack.engine.stalled and stack.client.get(jobs["running"]["id"]).usage.completion_tokens)
    post("queued", "/solve", {"problem": PROBLEM, "mode": "fast", "background": True})
    post("queued chat", "/v1/chat/completions", CHAT | {"background": True})
    streamed = {"problem": PROBLEM, "mode": "direct", "stream": True}
    with stack.http.stream("POST", "/solve", json=streamed, headers={"Idempotency-Key": "queued stream"}) as response:
        jobs["queued stream"] = {"id": response.headers["x-hdflow-id"], "path": "/solve", "body": streamed}
    stack.redis.save()
    stack.close()
(folder / "jobs.json").write_text(json.dumps(jobs) + "\n")
