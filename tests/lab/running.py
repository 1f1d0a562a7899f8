"""Runs `hdflow` in the test's own process."""

import json

from typer.testing import CliRunner

from hdflow_cli.main import app


def output_of(arguments, says=None):
    """Expects success, unless it is told what the error `says`."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == (1 if says else 0), result.output
    assert (says or "") in result.output
    return result.output


def lines_of(path):
    return map(json.loads, path.read_text().splitlines())
