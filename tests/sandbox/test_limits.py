"""Time, memory, output, files and turns."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.mark.parametrize(
    "wait",
    [
        "while True: pass",
        "time.sleep(999)",
        "9**9**9**9",
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); time.sleep(999)",
        "threading.Timer(999, print).start()",
    ],
)
def test_a_slow_program_is_stopped_with_its_output_so_far(sandbox, wait):
    result = sandbox.run(f"import signal, threading, time; print('so far')\n{wait}", timeout_s=0.2)
    assert (result["status"], result["stdout"]) == ("timeout", "so far\n")
    assert "time limit of 0.2 s" in result["stderr"]


def test_waiting_for_a_busy_cpu_is_not_charged(sandbox):
    parent = int(sandbox.output("import os; os.getppid()"))
    cpus = os.sched_getaffinity(parent)
    code = "import time\nwhile time.process_time() < 0.25: pass"
    os.sched_setaffinity(parent, [min(cpus)])
    try:
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda _: sandbox.run(code, timeout_s=0.45), range(4)))
    finally:
        os.sched_setaffinity(parent, cpus)
    assert [result["status"] for result in results] == ["ok"] * 4
    assert max(result["duration_s"] for result in results) > 0.45


@pytest.mark.parametrize(
    "code",
    [
        "bytearray(64 * 2**20)",
        "import numpy; numpy.ones(10**10)",
        "chain = None\nwhile True: chain = (chain, str(id(chain)))",
    ],
)
def test_a_greedy_program_runs_out_of_memory(small_sandbox, code):
    result = small_sandbox.run(code)
    assert result["status"] == "memory"
    assert "MemoryError" in result["stderr"]
    assert "32 MiB" in result["stderr"]


def test_the_memory_limit_is_the_programs_own(small_sandbox):
    assert small_sandbox.output("len(bytearray(24 * 2**20)) >> 20") == "24"


def test_a_limit_cannot_be_lifted(sandbox):
    result = sandbox.run("import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))")
    assert "not allowed to raise" in result["stderr"]


def test_long_output_keeps_its_start_and_its_end(small_sandbox):
    result = small_sandbox.run("print('start', 'é' * 100_000, 'the answer')")
    assert (result["status"], result["truncated"]) == ("ok", True)
    assert result["stdout"].startswith("start é")
    assert result["stdout"].endswith("é the answer\n")
    assert len(result["stdout"].encode()) <= 1000
    assert small_sandbox.run("print('x' * 999)")["truncated"] is False
    assert small_sandbox.run("raise ValueError('x' * 1000)")["truncated"] is True


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("while True: print('x' * 999)", "more than 1 MiB"),
        ("open('big', 'wb').write(bytes(2**21))", "more than 1 MiB"),
        ("for n in range(9): open(str(n), 'w').truncate(500_000)", "more than 1 MiB"),
        ("held = [tempfile.TemporaryFile() for _ in range(9)]\nfor f in held: f.write(bytes(500_000))", "1 MiB"),
        ("for n in range(1100): open(str(n), 'w')", "more than 1,000 files"),
        ("for n in range(1100): os.mkdir('d'); os.chdir('d')", "more than 1,000 files"),
        ("for n in range(50): os.mkdir('d' * 200); os.chdir('d' * 200)", "cannot be measured"),
        ("os.mkdir('locked', 0)", "PermissionError"),
        ("held = [open(os.devnull) for _ in range(99)]", "Too many open files"),
        ("threading.stack_size(2**16)\nfor _ in range(99): threading.Timer(999, print).start()", "64 threads"),
    ],
)
def test_a_program_that_hoards_is_stopped_and_its_folder_removed(small_sandbox, code, complaint):
    result = small_sandbox.run(f"import os, tempfile, threading, time\n{code}\ntime.sleep(999)")
    assert result["status"] == "error"
    assert complaint in result["stderr"]
    assert small_sandbox.scratch_folders() == []


def test_empty_folders_count_as_files_and_not_as_bytes(small_sandbox):
    code = "import os, time\nfor n in range(400): os.mkdir(str(n))\ntime.sleep(0.2)\nlen(os.listdir())"
    assert small_sandbox.output(code) == "400"


def test_programs_wait_their_turn_free_of_charge_until_the_queue_is_full(small_sandbox, wait_until):
    with ThreadPoolExecutor() as pool:
        with small_sandbox.sleeper():
            waiting = pool.submit(small_sandbox.output, "6 * 7", timeout_s=0.2)
            wait_until(lambda: small_sandbox.metric("hdflow_sandbox_programs_waiting") == 1)
            full = small_sandbox.post("1")
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.3)
        assert waiting.result() == "42"
    assert (full.status_code, full.headers["Retry-After"]) == (503, "1")
    assert full.json()["error"]["code"] == "sandbox_full"


def test_programs_that_run_together_each_get_their_own_result(sandbox):
    with ThreadPoolExecutor(12) as pool:
        outputs = pool.map(lambda n: sandbox.output(f"{n}, input()", stdin=str(n)), range(36))
    assert list(outputs) == [f"({n}, '{n}')" for n in range(36)]
