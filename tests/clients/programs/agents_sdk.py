"""A streamed run with a tool and an output type, and a second run that goes on from it."""

import asyncio

from agents import Agent, Runner, function_tool
from pydantic import BaseModel


class Product(BaseModel):
    value: int


@function_tool
def crates_in(warehouse: str) -> int:
    return {"north": 6}[warehouse]


async def main():
    agent = Agent(name="Clerk", model="hdflow", instructions="Count.", tools=[crates_in], output_type=Product)
    run = Runner.run_streamed(agent, "A crate holds 7 melons. How many melons are in the north warehouse?")
    steps = [event.name async for event in run.stream_events() if event.type == "run_item_stream_event"]
    assert {"tool_called", "tool_output", "reasoning_item_created"} <= set(steps), steps
    again = await Runner.run(
        Agent(name="Clerk", model="hdflow"), "How many?", previous_response_id=run.last_response_id
    )
    print(run.final_output.value, again.final_output)


asyncio.run(main())
