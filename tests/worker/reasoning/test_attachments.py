import io
import json

import httpx
import pandas as pd
import pytest

from hdflow import File
from hdflow.errors import JobError
from hdflow_worker.reasoning.reading.pasted import tables_in
from tests.support import Reply
from tests.worker.reasoning.scripts import python

ROWS = [("item", "amount"), *((f"item-{number}", f"{number}.5") for number in range(200))]
TOTAL = "20000.0\n"
SMALL = "item,amount\nTea,1.5\nNuts,2"


def joined(separator, rows=ROWS):
    return "\n".join(map(separator.join, rows))


def workbook():
    pd.read_csv(io.StringIO(joined(","))).to_excel(out := io.BytesIO(), index=False)
    return File.of("sales.xlsx", out.getvalue())


def solve_with_program(bench, problem, code, **fields):
    bench.script(default=python(f"import pandas as pd\n{code}"))
    result = bench.solve(problem, mode="eop", options={"trials": 4}, **fields)
    return result, {program.stdout for program in bench.events("program")}


def prompted(bench):
    return "\n".join(asked.prompt for asked in bench.model.asked)


def test_files_reach_the_program_and_only_their_start_reaches_the_model(stack, tmp_path):
    (path := tmp_path / "sales.csv").write_text("Sales\n\n" + joined(";").replace(".", ","), "utf-16")
    code = "print(max(pd.read_csv('sales.csv').amount.sum(), pd.read_excel('sales.xlsx').amount.sum() - 1))"
    stack.engine.script(default=python(code))
    result = stack.client.solve("Total?", mode="eop", options={"trials": 4}, files=[path, workbook()])
    prompts, trace = "\n".join(request.prompt for request in stack.engine.requests), stack.client.trace(result.id)
    assert {(event.stdout, event.stderr) for event in trace.events if event.type == "program"} == {(TOTAL, "")}
    assert "The file sales.csv (200 rows) starts:\nitem,amount\nitem-0,0.5\n" in prompts
    assert 'pd.read_excel("sales.xlsx")' in prompts
    assert "item-9" not in prompts + trace.model_dump_json()


def test_pasted_tables_become_files_and_a_small_one_stays_as_typed(bench):
    markdown = joined(" | ", [ROWS[0], ("---", "--:"), *ROWS[1:]])
    code = "print(pd.read_csv('table2.csv').amount.sum() + pd.read_csv('table3.csv').amount.sum())"
    files = [{"name": "table.csv", "content": "a\n1"}]
    _, printed = solve_with_program(bench, f"Old:\n{markdown}\n\nNew:\n{SMALL}\nTotal?", code, files=files)
    assert printed == {"20003.5\n"}
    assert "Old:\nThe file table2.csv (200 rows) starts:" in prompted(bench)
    assert f"New:\n{SMALL}\nTotal?" in prompted(bench)
    assert "The table with the columns item,amount is also the file table3.csv." in prompted(bench)
    assert "item-9" not in prompted(bench)


def test_a_table_below_another_gets_a_file_of_its_own(bench):
    stacked = "area,2023\nN,100\nS,200\n\narea,2024\nN,5\nS,7"
    files = [{"name": "a.csv", "content": stacked}, {"name": "a_2.csv", "content": "x\n1"}]
    code = "print(pd.read_csv('a.csv')['2023'].sum() + pd.read_csv('a_3.csv')['2024'].sum())"
    assert solve_with_program(bench, "Total?", code, files=files)[1] == {"312\n"}
    assert "The file a_3.csv (2 rows):\narea,2024" in prompted(bench)


def test_one_program_reads_a_small_pasted_table_off_the_page(bench):
    bench.script(trial="No idea.")
    bench.solve(f"{SMALL}\nTotal?", thinking="off", options={"trials": 4})
    narrated, calculation = (bench.model.prompts(method)[0] for method in ("narrated", "calculation"))
    assert ("table.csv" in narrated, "table.csv" in calculation) == (False, True)
    assert SMALL in narrated
    assert SMALL in calculation


def test_only_programs_are_told_how_to_open_a_file_that_is_shown_whole(bench):
    bench.script(trial="No idea.")
    bench.solve("Total?", thinking="off", options={"trials": 4}, files=[File(name="a.csv", content=SMALL)])
    prompts = [bench.model.prompts(method)[0] for method in ("chain", "narrated", "calculation")]
    assert ['read_csv("a.csv")' in prompt for prompt in prompts] == [False, True, True]
    assert all(SMALL in prompt for prompt in prompts)


def test_a_pasted_table_that_cannot_be_read_stays_text(bench):
    problem = "a,b\nx,1\ny,1,200\nz,2\nTotal?"
    result, _ = solve_with_program(bench, problem, "print(1)")
    assert problem in prompted(bench)
    assert "Row 3 has 3 cells" in {each.code: each.message for each in result.warnings}["table_not_read"]


def long_file(name, lines):
    rows = [{"item": f"item {number}", "n": 7} for number in range(lines)]
    text = {"csv": pd.DataFrame(rows).to_csv(index=False), "json": json.dumps({"rows": rows})}
    return File(name=name, content=text.get(name[2:], "\n".join(f"See item {number}." for number in range(lines))))


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.txt"])
@pytest.mark.parametrize("mode", ["fast", "direct", "auto"])
def test_without_programs_a_file_is_shown_whole_or_refused(bench, mode, name):
    bench.script(triage=Reply(tokens=[{"chat": 0.99, "math": 0.01}]))
    result = bench.solve("What is this?", mode=mode, files=[long_file(name, 900)])
    assert "item 899" in bench.model.asked[-1].prompt
    assert ("A program reads it" in bench.model.asked[-1].prompt, result.warnings) == (False, [])
    with pytest.raises(JobError, match=f"cannot be shown all of {name}") as raised:
        bench.solve("What is this?", mode=mode, files=[long_file(name, 4000)])
    assert raised.value.error.code == "context_length_exceeded"


@pytest.mark.parametrize(("lines", "is_shown"), [(900, True), (4000, False)])
def test_text_that_does_not_fit_is_left_to_a_program(bench, lines, is_shown):
    code = "print(len(open('a.txt').readlines()))"
    assert solve_with_program(bench, "How many?", code, files=[long_file("a.txt", lines)])[1] == {f"{lines}\n"}
    assert ("item 899" in prompted(bench)) == is_shown


def test_a_program_reads_a_csv_of_several_megabytes(sandbox_url):
    code = "import pandas as pd\nopen('a.csv', 'w').write('a,b\\n' + f'{\"x\" * 200},1\\n' * 30_000)"
    body = {"code": f"{code}\nprint(pd.read_csv('a.csv').b.sum())"}
    assert httpx.post(f"{sandbox_url}/run", json=body, timeout=30, trust_env=False).json()["stdout"] == "30000\n"


def test_a_file_that_cannot_be_read_is_the_callers_error(bench):
    with pytest.raises(JobError, match=r"sales\.xlsx cannot be read\. It is not an xlsx workbook") as raised:
        bench.solve("Total?", files=[{"name": "sales.xlsx", "content": SMALL}])
    assert (raised.value.error.code, bench.model.asked) == ("invalid_file", [])


@pytest.mark.parametrize(
    "table",
    [
        SMALL,
        SMALL.replace("\n", "\r\n"),
        SMALL.replace(",", ", "),
        SMALL.replace(",", " | "),
        "item;amount\nTea;1,5\nNuts;2",
        "item\tamount\tnote\nTea\t1.5\nNuts\t2\tsalted, roasted",
        "name,town\nAnn,Oslo\nBob,Rome",
        "item,amount,\nTea,1,\nNuts,2,",
        'item,amount\n"Tea,\ngreen",1\n\n"Nuts, raw","1,200"',
        "| item | amount |\n|---|--:|\n| Tea | 1 |",
        f"```csv\n{SMALL}\n```",
    ],
)
@pytest.mark.parametrize("around", ["{}", "Look, here it is:\n{}\nIn all, how much?", "Sales\n\n{}\n\nWell, sum it"])
def test_a_pasted_table_is_found(table, around):
    text = around.format(table)
    assert [text[place].strip() for place in tables_in(text)] == [table]


def test_tables_that_follow_each_other_stay_apart():
    text = f"{SMALL}\n\n{SMALL}"
    assert [text[place] for place in tables_in(text)] == [SMALL, SMALL]


@pytest.mark.parametrize(
    "text",
    [
        "Roses are red, they say\nViolets are blue, today\nSugar is sweet, or so",
        "If it rains,\nand if it pours,\nthen what,",
        "Ann has 1,200 coins.\nBob has 2,400 coins.\nCy has 3,000 coins.",
        "- apples, 3\n- pears, 4\n- figs, 5",
        "(A) 1, 2\n(B) 3, 4\n(C) 5, 6",
        "def f():\n\ta = 1\n\tb = 2\n\treturn a",
        "int a;\nint b;\nint c;",
        "```python\nf(1,2)\nf(3,4)\nf(5,6)\n```",
        "a,b\n1,2",
    ],
)
def test_other_text_is_no_table(text):
    assert list(tables_in(text)) == []
