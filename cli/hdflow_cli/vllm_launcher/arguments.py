"""The start of vLLM's command line: the model to load, and the flags that it needs."""

from itertools import pairwise
from pathlib import Path

from .adapters import adapter_flags
from .parsers import parsers_for
from .pickles import Refused
from .source import find_source
from .template import showing_tool_calls
from .weights import converted

NO_DOMAIN = "none.invalid"
"""With no list of domains, vLLM fetches an image from any address that a caller names, an internal one too."""


def serve_arguments(model: str, flags: list[str], cache_dir: Path, adapters: Path | None = None) -> list[str]:
    """The model comes first. Whatever the operator's own `flags` set is left to them."""
    given = _by_name(flags)
    source = find_source(model, given.get("--revision"), given.get("--download-dir"))
    folder = converted(source, cache_dir) if source and given.get("--load-format", "auto") == "auto" else None
    template = source.chat_template() if source else ""
    parsers, completed = parsers_for(model, template), showing_tool_calls(template)
    wanted = {
        "--served-model-name": model if folder else None,
        "--chat-template": completed if completed != template else None,
        "--reasoning-parser": parsers.reasoning,
        "--tool-call-parser": parsers.tools,
        "--allowed-media-domains": NO_DOMAIN,
    }
    # A flag would override what the operator wrote in a --config file.
    added = {} if "--config" in given else {flag: wanted[flag] for flag in wanted if wanted[flag] and flag not in given}
    arguments = [str(folder or model), *(str(word) for pair in added.items() for word in pair)]
    if "--tool-call-parser" in added and "--no-enable-auto-tool-choice" not in given:
        arguments.append("--enable-auto-tool-choice")
    of_adapters = adapter_flags(adapters, model) if adapters else {}
    if of_adapters and "--lora-modules" in given:
        raise Refused(f"--lora-modules would replace the adapters in {adapters}. Give only one of the two.")
    return arguments + [word for flag, values in of_adapters.items() if flag not in given for word in (flag, *values)]


def _by_name(flags: list[str]) -> dict[str, str]:
    """vLLM takes `--some-name VALUE` and `--some_name=VALUE` alike."""
    given = {}
    for word, following in pairwise([*flags, ""]):
        name, equals, value = word.partition("=")
        if name.startswith("--"):
            given[name.replace("_", "-")] = value if equals else following
    return given
