"""Values through the real sandbox, and through whole jobs."""

import pytest

from hdflow_worker import Run, SandboxClient, Transient
from hdflow_worker.reasoning.answers.text import Text
from hdflow_worker.reasoning.runtime.retries import retried
from tests.worker.reasoning.scripts import python


def answers_with(evaluate):
    return Text("Work it out.", evaluate)


@pytest.fixture
async def evaluate(sandbox_url):
    sandbox = SandboxClient(sandbox_url)
    yield sandbox.run
    await sandbox.aclose()


async def test_formulas_agree_by_value(evaluate):
    same = [
        (r"\frac{\sqrt{2}}{2}", "0.7071067811865476"),
        (r"\frac{\sqrt{2}}{2}", "0.707"),
        (r"\frac{\sqrt{2}}{2}", "1/√2"),
        ("2^{10}", "1024"),
        (r"4\pi \text{ cm}^2", "12.57"),
        (r"y = \frac{1}{2}x - 2", "x/2 - 2"),
        (r"y = \frac{1}{2}x - 2", "x - 2y = 4"),
        (r"x = 1 \pm \sqrt{2}", "[1 - sqrt(2), 1 + sqrt(2)]"),
        ("3 + 2i", "2*I + 3"),
        (r"\frac{\pi}{6}", "30°"),
        (r"\frac{180}{\pi}", "57.3°"),
    ]
    different = [
        (r"\frac{\sqrt{2}}{2}", "0.708"),
        (r"\frac{\sqrt{2}}{2}", "1"),
        (r"4\pi \text{ cm}^2", "12.57 m^2"),
        ("2^{100}", str(2**100 + 1)),
        (r"\sqrt{x^2}", "1x"),
        (r"y = \frac{1}{2}x - 2", "x - 2y = 5"),
        ("6 * 4", "8 * 3"),
        (r"\frac{\pi}{6}", "30"),
        (r"\nonsense{", "1"),
    ]
    answers = answers_with(evaluate)
    assert [pair for pair in same + different if await answers.agree(*pair)] == same


async def test_where_a_shape_is_asked_for_the_value_alone_does_not_agree(evaluate):
    answers = Text("Factor x^4 - 1.", evaluate)
    assert await answers.agree("(x^2+1)(x+1)(x-1)", "(x - 1)*(x + 1)*(x**2 + 1)")
    assert not await answers.agree("(x^2+1)(x+1)(x-1)", "(x^2+1)(x^2-1)")
    assert not await answers.agree("(x^2+1)(x+1)(x-1)", "x^4 - 1")


async def test_a_formula_that_takes_too_long_spoils_no_other(evaluate):
    answers = answers_with(evaluate)
    assert not await answers.agree("9^{9^{9^{9}}}", r"\sqrt{4}")
    assert await answers.agree("2", r"\sqrt{4}")


async def test_a_busy_sandbox_delays_a_comparison_and_does_not_change_it(evaluate):
    setbacks = ["full", "starved"] * 5

    async def run(*program):
        if not setbacks:
            return await evaluate(*program)
        if setbacks.pop() == "starved":
            return Run(status="timeout", stdout="", stderr="", duration_s=10)
        raise Transient("sandbox_error", "The sandbox has no room.", retry_after_s=0)

    assert await answers_with(lambda *program: retried(None, lambda: run(*program))).agree("2^{10}", "1024")
    assert not setbacks


@pytest.mark.parametrize(
    ("problem", "chain", "printed"),
    [
        ("A $10,000 deposit earns 4.5% a year. What is it worth later?", "$11,442.48", "11442.478322048899"),
        ("An invoice dated 15 January 2026 is due in 45 days. When is it due?", "March 1, 2026", "2026-03-01"),
        ("Ein Laptop kostet 1.050 € netto. Wie viel kostet er mit 19 % MwSt.?", "1.249,50 €", "1249.5"),
        ("Revenue grew from 1200 to 1450. Growth in percent?", "20.83%", "20.833333333333336"),
        ("A truck drives 45 km/h for 2 hours. How far?", "90km", "90"),
        ("Revenue is 3 times 400 thousand dollars. What is it?", "$1.2 million", "1200000"),
        ("Net price is 200. Give VAT at 19% and the gross price.", "VAT = 38, gross = 238", "VAT: 38.0\nGross: 238.0"),
    ],
)
def test_a_chain_and_a_program_agree_in_the_chains_words(bench, problem, chain, printed):
    result = solved(bench, problem, chain, printed)
    assert (result.answer, result.verified_by, result.route) == (chain, "agreement", "fast")


def test_a_count_is_returned_bare(bench):
    result = solved(bench, "一盒有17支笔,23盒有多少支笔?", "391支", "391")
    assert (result.answer, result.verified_by) == ("391", "agreement")


def test_a_mixed_number_is_not_verified_by_its_digits(bench):
    assert solved(bench, "Work out the quantity.", r"2\frac{1}{2}", "10.5").verified_by is None


def solved(bench, problem, chain, printed):
    program = python("\n".join(f"print(str({line!r}))" for line in printed.splitlines()))
    bench.script(trial=f"FINAL ANSWER: {chain}", narrated=program, calculation=program, algebra=program)
    return bench.solve(problem, thinking="off", options={"trials": 4})
