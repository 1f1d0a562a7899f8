import base64

import pytest

MAKE_OUTBOX = "import os\nos.mkdir('.outbox')\n"


def test_a_program_opens_its_files_and_the_next_one_finds_none(sandbox):
    files = [{"name": "é 1.csv", "content": "a\n1\n2"}, {"name": "b", "content": "/wA=", "encoding": "base64"}]
    code = "import pandas\nprint(pandas.read_csv('é 1.csv').a.sum(), open('b', 'rb').read().hex())"
    assert sandbox.output(code, files=files) == "3 ff00"
    assert sandbox.output("import os\nos.listdir()") == "[]"


def test_given_files_do_not_count_as_written(small_sandbox):
    files = [{"name": "big", "content": "x" * 2**21}]
    assert small_sandbox.output("import time\ntime.sleep(0.1)\nlen(open('big').read())", files=files) == str(2**21)


@pytest.mark.parametrize(
    "files",
    [
        *([{"name": name, "content": ""}] for name in ("../a", "/a", "..", "", "a\0", "a" * 256)),
        [{"name": "a", "content": ""}] * 2,
        [{"name": "a", "content": "not base64", "encoding": "base64"}],
        [{"name": str(number), "content": ""} for number in range(33)],
    ],
)
def test_bad_files_are_refused(sandbox, files):
    response = sandbox.post("1", files=files)
    assert (response.status_code, response.json()["error"]["param"]) == (422, "files")


def test_the_outbox_comes_back(sandbox):
    [file] = sandbox.run(MAKE_OUTBOX + "open('.outbox/a', 'w').write('é')\nopen('b', 'w').close()")["files"]
    assert (file["name"], base64.b64decode(file["content"])) == ("a", "é".encode())


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("os.mkdir('.outbox/a')", "not a plain file"),
        ("for n in range(33): open(f'.outbox/{n}', 'w')", "32 files"),
        ("open('.outbox/a', 'w').truncate(12 * 2**20)", "11,534,336 bytes"),
    ],
)
def test_an_outbox_past_its_limits_is_the_programs_error(sandbox, code, cause):
    result = sandbox.run(MAKE_OUTBOX + code)
    assert (result["status"], "files" in result) == ("error", False)
    assert cause in result["stderr"]
