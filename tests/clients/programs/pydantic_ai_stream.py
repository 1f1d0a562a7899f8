"""Streamed runs with a tool, over both APIs."""

from pydantic_ai import Agent


def crates_in(warehouse: str) -> int:
    return {"north": 6}[warehouse]


for model in ("openai-responses:hdflow", "openai-chat:hdflow"):
    run = Agent(model, tools=[crates_in]).run_stream_sync("How many melons are in the north warehouse?")
    print(run.get_output())
    assert "tool-return" in [part.part_kind for message in run.all_messages() for part in message.parts]
