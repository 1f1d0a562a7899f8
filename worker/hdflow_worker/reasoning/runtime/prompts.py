"""Turns template files into chat messages. Operators' own templates rely on these variables.

Every template gets:

    problem                 with the view of its files, and with its schema or tests
    instructions, history   a chat's system messages, and its other turns and tool results, as text
    check, files            the check's source or none, and the names of the files
    examples                whether to show worked examples. False where the call thinks or the prompt would not fit
    methods, is_triaged     the names of the job's methods, and whether it has a triage
    likes_examples          the profile's `examples`
    request, scored_note    the problem with its documents alone, and apart from it the labels or the schema
    kind, solved            label, record, passage or none, and a preset's examples, each with a problem and an answer

Some get more:

    algebra, calculation, search    givens
    asserted                        asserts
    formulate, shape, choose        working
    reread                          name
    check                           name, value, written (as JSON), is_item, and item: another field of a list's item
    verify, aggregate               working, answer
    rethink                         working, advice
    mend                            code, error
    debug                           code, error, givens
    refine                          code, error, givens, advice
    reply                           working, answer, response_format
    reflect                         failure
    design                          failure, reflection, max_experts, as_json
    pick                            candidates, each with an answer and its working

A workflow's expert, program, repair, review and judge get reflection, design, results, and excerpts, in which long data
is abridged. An expert's also get card, and handed: the names whose results its program gets. repair gets code and
error, and judge gets answer.

The folders concise/ and paper/ replace some templates for the profiles that name them. An operator's outranks both.
"""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hdflow.job import Message
from hdflow_worker.reasoning.runtime.fitting import text_of
from hdflow_worker.reasoning.runtime.profiles import GENERAL, Profile, PromptSet

BUILT_IN = Path(__file__).parents[1] / "templates"


class Prompts:
    """The built-in templates, each replaced by the file of the same name in `folder`, if there is one.

    A template writes its turns as `{% call user() %}…{% endcall %}`, and likewise `system` and `assistant`,
    so no text in a value can start a turn.
    """

    def __init__(self, folder: Path | str | None = None) -> None:
        own = [Path(folder)] if folder else []
        folders = {name: [*own, BUILT_IN / name, BUILT_IN] for name in get_args(PromptSet)}
        self._sets = {
            name: Environment(
                loader=FileSystemLoader(paths),
                undefined=StrictUndefined,
                trim_blocks=True,
                lstrip_blocks=True,
                keep_trailing_newline=True,
                auto_reload=False,
            )
            for name, paths in folders.items()
        }
        overrides = [path for each in own for path in each.iterdir() if path.suffix == ".jinja"]
        self.overridden = {path.stem for path in overrides}
        # A misnamed or broken override fails at start-up, not in some later job.
        known = sorted(path.name for path in BUILT_IN.glob("*.jinja"))
        for path in overrides:
            if path.name not in known:
                raise ValueError(f"{path} overrides no prompt. The prompts are {', '.join(known)}.")
            self._sets[GENERAL.prompts].get_template(path.name)
        self.fingerprints = {name: _fingerprint(known, paths) for name, paths in folders.items()}
        """Of each set's templates."""

    def render(self, template: str, profile: Profile = GENERAL, /, **values: object) -> list[Message]:
        messages: list[Message] = []

        def turn(role: str, caller: Callable[[], str]) -> str:
            if content := caller().strip():
                messages.append({"role": role, "content": content})
            return ""

        turns = {role: partial(turn, role) for role in ("system", "user", "assistant")}
        loose = self._sets[profile.prompts].get_template(f"{template}.jinja").render(**values, **turns)
        # A template that names no turn is one turn of the user's.
        messages = messages or [{"role": "user", "content": loose.strip()}]
        return messages if profile.system_turn else without_system_turn(messages)


def _fingerprint(templates: list[str], folders: list[Path]) -> str:
    in_use = (next(path for folder in folders if (path := folder / name).is_file()) for name in templates)
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in in_use)).hexdigest()


def without_system_turn(messages: list[Message]) -> list[Message]:
    """The same conversation, with its instructions at the start of the user's first turn."""
    instructions = [text_of(message) for message in messages if message["role"] == "system"]
    others = [message for message in messages if message["role"] != "system"]
    if not instructions:
        return messages
    if others and others[0]["role"] == "user" and isinstance(others[0].get("content"), str):
        instructions.append(others.pop(0)["content"])
    return [{"role": "user", "content": "\n\n".join(instructions)}, *others]
