"""Replies for the scripted model."""

import json

from tests.support import Reply


def python(code):
    return f"```python\n{code}\n```"


def card(name, kind, **more):
    fields = {"Name": name, "Expert_Type": kind, "Input_Type": "str", "Output_Type": "int"} | more
    return f"**{name}**: Does the work of a {name}.\nExpert card (in JSON format): {json.dumps(fields)}\n"


def team(*cards):
    return f"### Specialized Experts Design start ###\n{''.join(cards)}### Specialized Experts Design end ###"


IS_42 = "def check(answer):\n    return int(answer) == 42\n"


def says(answer):
    return f"By reasoning.\nFINAL ANSWER: {answer}"


def computes(expression):
    return python(f"result = [{expression}][0]\nprint(result)")


def scored(*tokens):
    """A reply of these tokens. Each is a string, which is certain, or a dict from it and its rivals to chances."""
    return Reply(tokens=[{token: 1} if isinstance(token, str) else token for token in tokens])


def yes(chance):
    return scored(dict(sorted({"Yes": chance, "No": 1 - chance}.items(), key=lambda pair: -pair[1])))
