"""Jobs go on when Redis's primary moves, and on a Redis in cluster mode."""

import asyncio
import threading
from contextlib import ExitStack, closing, suppress

import pytest
import redis

from hdflow.store import keys
from tests.support import Process, RedisServer, Reply, Stack, eventually, free_port, read_sse
from tests.support.servers import redis_binary

STREAM = {"problem": "What is 6 times 7?", "mode": "fast", "stream": True}
STALLING = Reply("one two three four\nFINAL ANSWER: 42", stall_after=2)


class OneAddress:
    """Stands for a load balancer: new connections go to `target`, and open ones stay where they are."""

    def __init__(self, target):
        self.target, self.port = target, free_port()
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._join, "127.0.0.1", self.port))
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    async def _join(self, caller_says, to_caller):
        async def pipe(reader, writer):
            with suppress(OSError), closing(writer):
                while data := await reader.read(2**16):
                    writer.write(data)

        redis_says, to_redis = await asyncio.open_connection("127.0.0.1", self.target.port)
        await asyncio.gather(pipe(caller_says, to_redis), pipe(redis_says, to_caller))

    def close(self):
        eventually(lambda: not asyncio.all_tasks(self._loop))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_redis(servers, tmp_path_factory):
    quick = ("--appendonly", "no", "--repl-diskless-sync-delay", 0)
    return lambda *options: servers.enter_context(RedisServer(tmp_path_factory.mktemp("redis"), *quick, *options))


@pytest.fixture
def pair(start_redis):
    primary = start_redis()
    replica = start_redis("--replicaof", "127.0.0.1", primary.port)
    eventually(lambda: tell(primary, "INFO replication").get("slave0", {}).get("state") == "online")
    return primary, replica


def tell(server, command):
    with redis.Redis(port=server.port, host="127.0.0.1", decode_responses=True) as client:
        return client.execute_command(*command.split())


def serve(servers, url, **settings):
    stack = servers.enter_context(closing(Stack(url, f"http://127.0.0.1:{free_port()}", **settings)))
    stack.add_gateway()
    stack.add_worker()
    return stack


def assert_a_stream_outlasts(stack, fault):
    stack.engine.script(fast=STALLING)
    text = ""
    with stack.http.stream("POST", "/solve", json=STREAM) as response:
        for _, kind, body in read_sse(response):
            text += body["text"] if kind == "delta" else ""
            if kind == "delta" and text == "one two":
                fault()
                stack.engine.release()
    assert (text, body["result"]["answer"], stack.engine.stages) == (STALLING.text, "42", ["fast"])
    assert stack.client.solve("And again?", mode="fast").answer == "42"


def test_a_failover_behind_one_address_is_followed_while_the_old_primary_lives(servers, pair):
    primary, replica = pair
    address = servers.enter_context(closing(OneAddress(primary)))

    def fail_over():
        tell(primary, "FAILOVER")
        eventually(lambda: tell(replica, "ROLE")[0] == "master")
        address.target = replica

    assert_a_stream_outlasts(serve(servers, f"redis://127.0.0.1:{address.port}"), fail_over)


def test_sentinels_name_the_primary_and_its_successor(servers, pair, tmp_path):
    (primary, replica), port = pair, free_port()
    lines = [f"port {port}", "bind 127.0.0.1", f"dir {tmp_path}", "requirepass secret"]
    (path := tmp_path / "sentinel.conf").write_text(
        "\n".join([*lines, f"sentinel monitor jobs 127.0.0.1 {primary.port} 1"])
    )
    servers.enter_context(Process([redis_binary(), path, "--sentinel"], port))
    sentinel = servers.enter_context(redis.Redis("127.0.0.1", port, password="secret"))
    url = f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{port}/jobs?sentinel_password=secret"

    def fail_over():
        def is_ordered():
            with suppress(redis.ResponseError):  # Until it has heard from the replica.
                return sentinel.execute_command("SENTINEL", "FAILOVER", "jobs")

        eventually(lambda: tell(primary, f"KEYS {keys.LIVE}*") == tell(replica, f"KEYS {keys.LIVE}*"))
        eventually(is_ordered)
        eventually(lambda: tell(replica, "ROLE")[0] == "master")
        primary.kill()

    assert_a_stream_outlasts(serve(servers, url), fail_over)


def test_no_job_is_accepted_that_too_few_replicas_have(monkeypatch, servers, pair):
    primary, replica = pair
    stack = serve(servers, f"{primary.url}?replicas=1")
    eventually(lambda: stack.http.get("/readyz").is_success)
    job = stack.client.submit("What is 6 times 7?", mode="fast").id
    assert tell(replica, f"EXISTS {keys.JOB}{job}")
    stack.workers[0].stop()

    monkeypatch.setattr("hdflow.store.script.REPLICATION_TIMEOUT_MS", 10)
    replica.kill()
    assert "replicas" in stack.http.get("/readyz").text
    assert stack.http.post("/solve", json=STREAM).status_code == 503
    assert tell(primary, f"KEYS {keys.JOB}*") == [keys.JOB + job]


def test_a_follower_is_sent_nothing_that_a_failover_could_undo(monkeypatch, servers, pair):
    primary, replica = pair
    monkeypatch.setattr("hdflow.store.script.REPLICATION_TIMEOUT_MS", 100)
    stack = serve(servers, f"{primary.url}?replicas=1", keepalive_s=0.3)
    stack.engine.script(fast=STALLING)
    eventually(lambda: stack.http.get("/readyz").is_success)
    with stack.http.stream("POST", "/solve", json=STREAM) as response:
        lines = response.iter_lines()
        next(line for line in lines if 'two"' in line)
        replica.pause()
        stack.engine.release()
        assert next(filter(None, lines)) == ": keep-alive"
        replica.resume()
        assert '"answer":"42"' in "".join(lines)


def test_a_cluster_takes_the_scripts_through_a_node_that_has_none_of_the_keys(servers, start_redis):
    bus = free_port()
    holder, other = (start_redis("--cluster-enabled", "yes", "--cluster-port", port) for port in (bus, free_port()))
    tell(holder, "CLUSTER ADDSLOTSRANGE 0 16383")
    tell(other, f"CLUSTER MEET 127.0.0.1 {holder.port} {bus}")
    for node in (holder, other):
        eventually(lambda node=node: "cluster_state:ok" in tell(node, "CLUSTER INFO"))
    stack = serve(servers, other.url)

    assert_a_stream_outlasts(stack, lambda: None)
    body, headers = STREAM | {"stream": False}, {"Idempotency-Key": "once"}
    [id] = {stack.http.post("/solve", json=body, headers=headers).json()["id"] for _ in range(2)}
    assert stack.client.trace(id).events[-1].result.answer == "42"
    assert {key[: len(keys.SLOTTED)] for key in tell(holder, "KEYS *")} == {keys.SLOTTED}
