"""Every `hdflow` command in the manual is one that the command line takes."""

import re
import shlex

import pytest
from typer.main import get_command

from hdflow_cli.main import app
from tests.docs.pages import PAGES, blocks, name

COMMAND = re.compile(r"(?:^(?:\$ )?hdflow|-m hdflow_cli) ((?:.*\\\n)*[^<&\n]*)", re.MULTILINE)
COMMANDS = get_command(app).commands


def commands(page):
    found = (text for block in blocks(page) for text in COMMAND.findall(block.content))
    return [shlex.split(text.replace("\\\n", ""), comments=True) for text in found]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=name)
def test_a_pages_commands_have_real_flags_and_all_that_they_need(page):
    for first, *arguments in commands(page):
        command = COMMANDS[first]
        given, left, _ = command.make_parser(command.context_class(command)).parse_args(arguments)
        missing = [each.name for each in command.params if each.required and not given.get(each.name)]
        assert (left, missing) == ([], []), first
