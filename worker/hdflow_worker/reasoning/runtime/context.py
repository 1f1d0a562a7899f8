"""A task, with the means to work on it: every call to the model and every program goes through here."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hdflow.events import Call, Program
from hdflow.job import Job, Message
from hdflow.request import Options, SolveRequest
from hdflow_worker.reasoning.answers import AnswerType
from hdflow_worker.reasoning.runtime.budget import Budget
from hdflow_worker.reasoning.runtime.calls import Calls, Question, key_of
from hdflow_worker.reasoning.runtime.fitting import fit, room_beside_tools, surely_fits
from hdflow_worker.reasoning.runtime.journal import Journal
from hdflow_worker.reasoning.runtime.profiles import Profile
from hdflow_worker.reasoning.runtime.prompts import without_system_turn
from hdflow_worker.reasoning.runtime.resources import CALL_TOKENS, Resources
from hdflow_worker.reasoning.runtime.stages import DIRECT, TRIAL, Stage
from hdflow_worker.reasoning.runtime.steering import SWITCHES, Steering
from hdflow_worker.reasoning.runtime.task import Prompt, Task


@dataclass(frozen=True)
class Context:
    task: Task
    job: Job
    resources: Resources
    journal: Journal
    budget: Budget
    steering: Steering

    @property
    def request(self) -> SolveRequest:
        return self.job.request

    @property
    def options(self) -> Options:
        return self.job.request.options

    @property
    def prompt(self) -> Prompt:
        return self.task.prompt

    @property
    def answer(self) -> AnswerType:
        return self.task.answer

    async def profile(self) -> Profile:
        return (await self.resources.model.served()).habits.profile

    async def ask(
        self,
        stage: Stage,
        trial: str,
        *,
        expert: str | None = None,
        sampled: bool = False,
        fields: dict[str, Any] | None = None,
        conversation: list[Message] | None = None,
        most_tokens: float = math.inf,
        **working: object,
    ) -> Call:
        """Asks the model with the stage's template, which gets the problem whole and the working trimmed to fit.

        Say `sampled` for a prompt that has been asked before. `fields` are added to the request. A `conversation`
        takes the template's place. `most_tokens` is for the reply, and leaves the thinking its own room.
        """
        model, call_tokens = self.resources.model, self.resources.call_tokens
        served = await model.served()
        profile = served.habits.profile
        thought = self.steering.thought(stage, profile)
        if not profile.takes_a_system_turn(thought.expected):
            profile = profile.model_copy(update={"system_turn": False})
        reply_tokens = int(min(call_tokens, most_tokens))
        # Thinking with no opening tag shows only at its end, so a model that we have yet to see gets room for it.
        may_think = thought.expected or not (served.habits.is_known or call_tokens < CALL_TOKENS or stage.is_aside)
        wanted = int(reply_tokens + (thought.tokens if may_think else 0))
        if conversation:
            messages = conversation if profile.system_turn else without_system_turn(conversation)
            room = await room_beside_tools(model, messages, (fields or {}).get("tools"), wanted)
        else:
            is_overridden = stage.template in self.resources.prompts.overridden
            examples = (profile.examples or stage.is_laid_out or is_overridden) and not thought.expected
            pieces = {"history": self.prompt.history, **working}
            messages, room = await fit(model, self._renderer(stage, profile), pieces, wanted, examples)
        request = {"messages": messages, **self.steering.sampling(thought, profile, sampled), **(fields or {})}
        if stage.name == TRIAL and model is not self.resources.larger and self._weighs_logprobs:
            request["logprobs"] = True
        key = key_of(stage.name, trial, expert, request)
        request |= self.steering.switches(thought, profile)
        if self.request.seed is not None:
            # Each call has a seed of its own, or trials with one prompt would all write the same.
            request["seed"] = (self.request.seed + int(key, 16)) % 2**31
        return await self._make(
            Question(model, served, stage, trial, expert, key, request, thought, room, reply_tokens)
        )

    async def relay(self, fields: dict[str, Any], most_tokens: float = math.inf) -> Call:
        """Sends the caller's conversation to the model as it is, for a reply that is the caller's to read."""
        model, messages = self.resources.model, self.prompt.messages
        served = await model.served()
        profile = served.habits.profile
        thought = self.steering.relayed_thought(profile)
        if not (profile.takes_a_system_turn(thought.expected) or self.request.mode == "direct"):
            messages = without_system_turn(messages)
        unsteered = {name: value for name, value in fields.items() if name not in SWITCHES}
        request = {"messages": messages, **self.steering.relayed_sampling(thought, profile), **unsteered}
        if self.request.seed is not None:
            request["seed"] = self.request.seed
        key = key_of(DIRECT.name, request)
        request |= self.steering.switches(thought, profile)
        wanted = most_tokens + (thought.tokens if thought.expected else 0)
        room = int(min(wanted, self.budget.limit, served.context_length))
        if not await surely_fits(model, messages, fields.get("tools"), room):
            # An engine refuses a cap that its context cannot hold, and without one it writes as much as fits.
            request["max_tokens"] = None
        return await self._make(Question(model, served, DIRECT, DIRECT.name, None, key, request, thought, room, room))

    async def run(self, trial: str, code: str, expert: str | None = None) -> Program:
        """Runs a model's program, and puts it in the trace."""
        program = self.journal.earlier_program(trial, code)
        if program is None:
            run = await self.resources.evaluate(code, files=self.prompt.files)
            program = Program(trial=trial, expert=expert, code=code, **run.model_dump(exclude={"files"}))
        self.journal.record(program)
        return program

    @property
    def _weighs_logprobs(self) -> bool:
        is_weighed = self.task.policy.small.candidate.logprob != 0 and not self.answer.has_check
        return bool(self.task.methods) and (is_weighed or self.options.survey is not None)

    def _renderer(self, stage: Stage, profile: Profile) -> Callable[..., list[Message]]:
        prompt, resources = self.prompt, self.resources
        if resources.hints.is_for_larger and resources.model is not resources.larger:
            prompt = replace(prompt, examples=())
        # What only some calls are told comes last, so that all of them share the start.
        openers = prompt.for_programs(stage.opens)
        return partial(
            self.resources.prompts.render,
            stage.template,
            profile,
            problem="\n\n".join(filter(None, [prompt.solved, prompt.problem, self.answer.note, openers])),
            request=prompt.problem,
            kind=self.answer.kind,
            scored_note=self.answer.scored_note,
            solved=[replace(each, answer=self.answer.shown(each.answer)) for each in prompt.examples],
            check=self.request.check,
            instructions=prompt.instructions,
            files=[file.name for file in prompt.files] if openers or self.request.files or not prompt.shows_all else [],
            methods=[method.name for method in self.task.methods],
            is_triaged=bool(self.task.methods) and not self.answer.is_problem,
            likes_examples=profile.examples,
        )

    async def _make(self, question: Question) -> Call:
        outcome = await Calls(self.job, self.journal, self.budget).make(question)
        call, wish, journal = outcome.call, self.steering.wish, self.journal
        if question.stage.is_aside:
            return call
        journal.note_ending(call)
        if outcome.is_thinking_cut and question.stage.thinking != "off":
            journal.warn("thinking_cut", "The model's thinking was closed at its budget, and it was asked to answer.")
        if wish is False and call.reasoning.strip():
            journal.warn("thinking_not_off", "Thinking was switched off, but this model thinks all the same.")
        if wish and question.served.habits.profile.thinking == "never":
            journal.warn("thinking_not_on", "Thinking was switched on, but this model has none.")
        return call
