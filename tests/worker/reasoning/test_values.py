"""Values through the real sandbox, and through the whole service."""

import asyncio
from types import SimpleNamespace

import pytest

from hdflow.errors import JobError
from hdflow_worker import Run, SandboxClient, Transient
from hdflow_worker.reasoning.voting.text import TextAnswers
from tests.worker.reasoning.scripts import python


def answers_with(evaluate):
    return TextAnswers(SimpleNamespace(request=SimpleNamespace(problem="Work it out."), evaluate=evaluate))


@pytest.fixture
async def evaluate(sandbox_url):
    sandbox = SandboxClient(sandbox_url)
    yield lambda code, stdin: sandbox.run(code, stdin, 10)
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
    ]
    different = [
        (r"\frac{\sqrt{2}}{2}", "0.708"),
        (r"\frac{\sqrt{2}}{2}", "1"),
        (r"4\pi \text{ cm}^2", "12.57 m^2"),
        ("2^{100}", str(2**100 + 1)),
        (r"\sqrt{x^2}", "1x"),
        (r"y = \frac{1}{2}x - 2", "x - 2y = 5"),
        ("6 * 4", "8 * 3"),
        (r"\nonsense{", "1"),
    ]
    answers = answers_with(evaluate)
    assert [pair for pair in same + different if await answers.agree(*pair)] == same


async def test_a_busy_sandbox_delays_a_comparison_and_does_not_change_it(evaluate):
    setbacks = ["full", "starved", "full"]

    async def busy(code, stdin):
        await asyncio.sleep(0)
        if not setbacks:
            return await evaluate(code, stdin)
        if setbacks.pop() == "starved":
            return Run(status="timeout", stdout="", stderr="", duration_s=10)
        full = Transient("sandbox_error", "The sandbox has no room.", retry_after_s=0)
        raise JobError("sandbox_error", f"{full} (tried 4 times)") from full

    assert await answers_with(busy).agree("2^{10}", "1024")


@pytest.mark.parametrize(
    ("problem", "chain", "printed"),
    [
        ("A $10,000 deposit earns 4.5% a year. What is it worth later?", "$11,442.48", "11442.478322048899"),
        ("An invoice dated 15 January 2026 is due in 45 days. When is it due?", "March 1, 2026", "2026-03-01"),
        ("Ein Laptop kostet 1.050 € netto. Wie viel kostet er mit 19 % MwSt.?", "1.249,50 €", "1249.5"),
    ],
)
def test_a_chain_and_a_program_agree_in_the_chains_words(stack, problem, chain, printed):
    program = python("\n".join(f"print(str({line!r}))" for line in printed.splitlines()))
    stack.engine.script(
        triage="problem", trial=lambda request: program if "Python" in request.prompt else f"FINAL ANSWER: {chain}"
    )
    result = stack.client.solve(problem)
    assert (result.answer, result.verified_by, result.route) == (chain, "agreement", "fast")
