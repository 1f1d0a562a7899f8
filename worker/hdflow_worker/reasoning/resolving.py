"""Resolves a job into its task. Nothing later asks what kind of request it was."""

from dataclasses import replace

from hdflow.job import Job
from hdflow_worker.reasoning.answers import AnswerType, ToolCalls, answer_type
from hdflow_worker.reasoning.methods import TURNS, methods_for
from hdflow_worker.reasoning.policy.rules import shipped_policy
from hdflow_worker.reasoning.runtime.budget import Budget, token_limit
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.conversation import with_text_above
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.resources import Resources
from hdflow_worker.reasoning.runtime.steering import Steering
from hdflow_worker.reasoning.runtime.task import Prompt, Task
from hdflow_worker.reasoning.steps.attachments import prompt_for
from hdflow_worker.reasoning.steps.documents import with_documents


async def context_for(job: Job, resources: Resources, journal: Journal) -> Context:
    task = await resolve(job, resources, await prompt_for(job, resources))
    limit = token_limit(job.request)
    budget = Budget(min(limit, job.token_cap or limit), journal.usage)
    return await with_documents(Context(task, job, resources, journal, budget, Steering(job, resources.call_tokens)))


async def resolve(job: Job, resources: Resources, prompt: Prompt, tools: bool = True) -> Task:
    """Without `tools`, it is the problem that remains of an agent's turn that calls none."""
    request, answer = job.request, answer_type(job, resources.evaluate, resources.hints.shortlist, tools=tools)
    if answer.is_ours_to_ask:
        prompt = replace(prompt, messages=with_text_above(prompt.messages, f"{answer.note}\n\n"))
    if isinstance(answer, ToolCalls):
        # A policy is fitted to problems, which say nothing of how well a model calls tools.
        return Task(prompt, answer, TURNS, shipped_policy())
    methods = methods_for(request.problem, prompt, answer, request.options) if request.mode == "auto" else ()
    policy = resources.policy_for(await resources.model.served())
    return Task(prompt, answer, methods, policy, answer.kind if methods and _may_be_read(prompt, answer) else None)


def _may_be_read(prompt: Prompt, answer: AnswerType) -> bool:
    """A check wants a search, and lettered options want working. So does one question on a table."""
    has_table = any(view.is_table for source in prompt.sources for view in source.reading.views)
    is_a_question = not answer.labels and len(answer.place_of("").fields) < 2
    wants_working = (answer.options and not answer.labels) or (has_table and is_a_question)
    return prompt.shows_all and not (answer.has_check or wants_working)
