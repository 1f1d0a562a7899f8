"""Turns template files into chat messages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hdflow.job import Message

BUILT_IN = Path(__file__).parents[1] / "templates"


class Prompts:
    """The built-in templates, each replaced by the file of the same name in `folder`, if there is one.

    A template writes its turns as `{% call user() %}…{% endcall %}`, and likewise `system` and `assistant`,
    so no text in a value can start a turn.
    """

    def __init__(self, folder: Path | str | None = None) -> None:
        self._templates = Environment(
            loader=FileSystemLoader([folder, BUILT_IN] if folder else BUILT_IN),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        if folder:
            self._check_overrides(Path(folder))

    def render(self, template: str, /, **values: object) -> list[Message]:
        messages: list[Message] = []

        def turn(role: str, caller: Callable[[], str]) -> str:
            if content := caller().strip():
                messages.append({"role": role, "content": content})
            return ""

        turns = {role: partial(turn, role) for role in ("system", "user", "assistant")}
        loose = self._templates.get_template(f"{template}.jinja").render(**values, **turns)
        # A template that names no turn is one turn of the user's.
        return messages or [{"role": "user", "content": loose.strip()}]

    def _check_overrides(self, folder: Path) -> None:
        """A misnamed or broken override fails at start-up, not in some later job."""
        known = sorted(path.name for path in BUILT_IN.iterdir())
        for path in folder.iterdir():
            if path.suffix == ".jinja":
                if path.name not in known:
                    raise ValueError(f"{path} overrides no prompt. The prompts are {', '.join(known)}.")
                self._templates.get_template(path.name)
