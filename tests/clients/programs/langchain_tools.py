"""Structured output and a streamed turn with a tool, over both APIs."""

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel


class Product(BaseModel):
    value: int


@tool
def crates_in(warehouse: str) -> int:
    """Counts a warehouse's crates."""
    return {"north": 6}[warehouse]


for use_responses_api in (False, True):
    model = ChatOpenAI(model="hdflow", use_responses_api=use_responses_api)
    assert model.with_structured_output(Product).invoke("What is 6 times 7?") == Product(value=42)
    agent, question = model.bind_tools([crates_in]), "How many melons are in the north warehouse?"
    first, *rest = agent.stream(question)
    turn = sum(rest, first)
    print(agent.invoke([question, turn, crates_in.invoke(turn.tool_calls[0])]).text)
