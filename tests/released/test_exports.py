"""Programs that use what the first release's packages export, in the way that it took."""

import asyncio
import time
from types import SimpleNamespace

from fastapi import FastAPI

from hdflow import SolveRequest
from hdflow.job import Job
from hdflow.result import Tokens
from hdflow_worker.reasoning import Context, Prompts, solve


class Model:
    def __init__(self):
        self.requests = []

    async def context_length(self):
        return 8192

    async def count_tokens(self, text):
        return len(text) // 4

    async def stream(self, stage, request):
        self.requests.append(request)
        usage = Tokens(prompt_tokens=5, completion_tokens=3)
        yield SimpleNamespace(text="FINAL ANSWER: 42", reasoning="", tool_calls=None, finish_reason="stop", usage=usage)


class Sandbox:
    async def run(self, code, stdin, timeout_s):
        return SimpleNamespace(status="ok", stdout=code, stderr="", duration_s=0.1)


def context_on(model):
    request = SolveRequest(problem="6 * 7?", mode="fast")
    job = Job(id="job", request=request, accepted_at=time.time(), deadline=time.time() + 60)
    return Context(job, model=model, sandbox=Sandbox(), prompts=Prompts(), record=lambda _: None, call_tokens=100)


def test_a_job_is_solved_on_a_model_of_ones_own():
    context = context_on(Model())
    assert asyncio.run(solve(context)).answer == "42"
    assert (context.usage.prompt_tokens, context.usage.completion_tokens) == (5, 3)


def test_a_context_asks_relays_and_runs():
    model = Model()
    context = context_on(model)

    async def use():
        call = await context.ask("mine", "one", template="fast", max_tokens=7, sampling={"temperature": 0.3})
        await context.relay("direct", {"top_k": 4})
        return call.stage, (await context.run("one", "42")).stdout

    assert asyncio.run(use()) == ("mine", "42")
    asked, relayed = model.requests
    assert (asked["max_tokens"], asked["temperature"], relayed["top_k"]) == (7, 0.3, 4)


def test_a_prompt_renders_from_the_values_that_it_had():
    values = {"problem": "6 * 7?", "check": None, "instructions": "", "history": ""}
    assert "6 * 7?" in Prompts().render("fast", **values)[-1]["content"]
    card = SimpleNamespace(name="Counter", role="Counts.", output_type="a number")
    workflow = {"reflection": "", "design": "", "results": "Six sevens.", "card": card}
    assert "Six sevens." in str(Prompts().render("program", **values, **workflow))


def test_one_router_has_the_openai_routes():
    from hdflow_service.openai import router

    app = FastAPI()
    app.include_router(router)
    assert {"/v1/chat/completions", "/v1/models"} <= set(app.openapi()["paths"])
