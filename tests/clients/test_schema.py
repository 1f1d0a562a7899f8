"""Requests that Schemathesis makes up from the gateway's own OpenAPI document."""

# A tiny timeout_s is rightly a 504, and a full queue a 503.
CONFIG = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", "503", "504"]
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gets_a_500_or_an_undocumented_reply(stack, run, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)

    report = run(
        *("schemathesis", "run", f"{stack.url}/openapi.json", "--include-path-regex", "^/v1/", "--checks", CHECKS),
        *("--max-examples", "50", "--seed", "1", "--request-timeout", "60", "--suppress-health-check", "all"),
    )

    print(report)
    assert "Tested: 8" in report
