"""A trivial program through the sandbox's HTTP API, against a cold Python that imports NumPy and SymPy.

    python benchmarks/sandbox.py [--rounds 20]

The two take turns within one run, so a change in the machine's load falls on both. Exits with 1 below the pass mark.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

PROGRAM = "import numpy, sympy\nprint(6 * 7)"
PROGRAMS_A_ROUND = 10
LEAST_RATIO = 20


@contextmanager
def sandbox(environment: dict[str, str]) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "hdflow_sandbox"]
    with (
        subprocess.Popen(command, env=environment | {"HDFLOW_PORT": str(port)}) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        try:
            patiently = Retrying(
                retry=retry_if_exception_type(httpx.ConnectError),
                stop=stop_after_delay(120) | (lambda _: server.poll() is not None),
                wait=wait_fixed(0.2),
                reraise=True,
            )
            print("protections:", *patiently(http.get, "/readyz").json()["protections"])
            yield http
        finally:
            server.terminate()


def milliseconds(run: Callable[[], str]) -> float:
    started_at = time.perf_counter()
    output = run()
    elapsed_s = time.perf_counter() - started_at
    if output != "42\n":
        raise RuntimeError(f"the program printed {output!r}")
    return elapsed_s * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20, help=f"each is 1 cold start and {PROGRAMS_A_ROUND} programs")
    rounds = parser.parse_args().rounds
    # The cold Python gets its best case: compiled modules, and the sandbox's single BLAS thread.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HDFLOW_")}
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}

    def cold() -> str:
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)

    with sandbox(environment) as http:

        def sandboxed() -> str:
            return str(http.post("/run", json={"code": PROGRAM}).raise_for_status().json()["stdout"])

        cold(), sandboxed()  # Once unmeasured, to fill the caches.
        cold_ms, sandboxed_ms = [], []
        for _ in range(rounds):
            cold_ms.append(milliseconds(cold))
            sandboxed_ms += [milliseconds(sandboxed) for _ in range(PROGRAMS_A_ROUND)]

    for name, times in (("cold Python", cold_ms), ("sandbox, over HTTP", sandboxed_ms)):
        print(f"{name:20} median {statistics.median(times):6.1f} ms, worst {max(times):6.1f} ms, {len(times)} runs")
    ratio = statistics.median(cold_ms) / statistics.median(sandboxed_ms)
    print(f"ratio of medians: {ratio:.1f} (pass mark: at least {LEAST_RATIO})")
    return 0 if ratio >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
