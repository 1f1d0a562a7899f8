"""Keys, other sites' pages, and the limits that keep one caller from starving another."""

import pytest
import trustme

from tests.support import RedisServer, free_port

JOB = {"problem": "What is 6 times 7?", "mode": "fast", "background": True}
OTHER = {"Authorization": "bearer second"}


def test_keys_guard_jobs_but_not_health(make_stack):
    stack = make_stack(workers=0, api_keys="first, second")
    for authorization in ("", "Bearer", "Bearer firs", "Bearer first,second", "Basic first", "Bearer é".encode()):
        response = stack.http.post("/solve", content=b"not even read", headers={"Authorization": authorization})
        assert (response.status_code, response.json()["error"]["code"]) == (401, "invalid_api_key")
        assert response.headers["www-authenticate"] == "Bearer"
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json"):
        assert stack.http.get(path, headers={"Authorization": ""}).status_code == 200


def test_a_key_sees_only_its_own_jobs(make_stack):
    stack = make_stack(workers=0, api_keys=["first", "second"])
    same = {"Idempotency-Key": "same"}
    id = stack.http.post("/solve", json=JOB, headers=same).json()["id"]
    for method, part in (("GET", ""), ("DELETE", ""), ("GET", "/events"), ("GET", "/trace")):
        assert stack.http.request(method, f"/solve/{id}{part}", headers=OTHER).status_code == 404
        assert stack.http.request(method, f"/solve/{id}{part}", headers={"Authorization": ""}).status_code == 401
    assert stack.http.post("/solve", json=JOB, headers=same | OTHER).json()["id"] != id
    assert stack.client.get(id).status == "queued"
    assert "first" not in str([stack.redis.keys(), stack.redis.hgetall(f"hdflow:job:{id}")])


def test_without_keys_only_our_own_pages_are_served(make_stack):
    stack = make_stack(workers=0, allowed_hosts="solver.test")
    for headers, status in [
        ({}, 202),
        ({"Origin": stack.url}, 202),
        ({"Host": "LOCALHOST:8000", "Origin": "http://localhost:8000"}, 202),
        ({"Host": "[::1]:8000"}, 202),
        ({"Host": "solver.test", "Origin": "https://solver.test"}, 202),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.test:8000", "Origin": "http://other.test:8000"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
    ]:
        assert stack.http.post("/solve", json=JOB, headers=headers).status_code == status, headers


def test_a_gateway_opened_on_purpose_answers_to_any_name_but_no_other_site(make_stack):
    stack = make_stack(workers=0, host="0.0.0.0", allow_no_keys=True)  # The stack binds loopback all the same.
    named = {"Host": "gateway:8000"}
    assert stack.http.post("/solve", json=JOB, headers=named).status_code == 202
    assert stack.http.post("/solve", json=JOB, headers=named | {"Origin": "http://other.test"}).status_code == 403


@pytest.mark.parametrize(
    ("limit", "status", "code", "for_another_key", "after_a_cancel"),
    [
        ("max_open_jobs", 429, "too_many_open_jobs", 202, 202),
        ("max_jobs_per_minute", 429, "rate_limit_exceeded", 202, 429),
        ("max_queue_depth", 503, "queue_full", 503, 202),
    ],
)
def test_a_limit_holds_across_gateways(make_stack, limit, status, code, for_another_key, after_a_cancel):
    stack = make_stack(gateways=2, workers=0, api_keys=["first", "second"], **{limit: 2})
    ids = [stack.http.post(f"{gateway.url}/solve", json=JOB).json()["id"] for gateway in stack.gateways]

    response = stack.http.post("/solve", json=JOB)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert " 2 " in response.json()["error"]["message"]
    assert 1 <= int(response.headers["retry-after"]) <= 60
    assert stack.http.post("/solve", json=JOB, headers=OTHER).status_code == for_another_key
    stack.client.cancel(ids[0])
    assert stack.http.post("/solve", json=JOB).status_code == after_a_cancel


def test_a_full_background_queue_still_admits_a_waiting_caller(make_stack):
    stack = make_stack(workers=0, max_queue_depth=1)
    assert [stack.http.post("/solve", json=JOB).status_code for _ in range(2)] == [202, 503]
    with stack.http.stream("POST", "/solve", json=JOB | {"background": False, "stream": True}) as response:
        assert response.status_code == 200


def test_redis_with_a_password_and_tls(make_stack, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "server.pem")
    tls = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
    if not RedisServer.has_tls():
        pytest.skip("This Redis was built without TLS.")

    with RedisServer(tmp_path, "--requirepass", "p@ss/word", *tls):
        stack = make_stack(redis_url=f"rediss://:p%40ss%2Fword@127.0.0.1:{port}?ssl_ca_certs={ca}")
        assert stack.client.solve("What is 6 times 7?", mode="fast").answer == "42"
        for url, reason in [
            (f"rediss://:hunter2@127.0.0.1:{port}?ssl_ca_certs={ca}", "password"),
            (f"rediss://:hunter2@127.0.0.1:{port}", "certificate"),
        ]:
            response = stack.http.get(f"{stack.add_gateway(redis_url=url).url}/readyz")
            assert (response.status_code, reason in response.text, "hunter2" in response.text) == (503, True, False)


def test_the_openapi_document_asks_for_a_key_wherever_one_is_needed(make_stack):
    paths = make_stack(workers=0).http.get("/openapi.json").json()["paths"]
    operations = [operation for path in paths.values() for operation in path.values()]
    assert {("401" in each["responses"], "security" in each) for each in operations} == {(True, True), (False, False)}
