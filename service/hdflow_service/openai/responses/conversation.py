"""Puts together what a response answers: the previous response, and the input with its references looked up."""

import re
from dataclasses import dataclass, field

from pydantic_core import to_json

from hdflow.aside import aside
from hdflow.files import File
from hdflow.material import Documents
from hdflow.result import Result
from hdflow_service.caller import Caller
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.messages import Turn
from hdflow_service.openai.responses.items import Item
from hdflow_service.openai.responses.output import whole_output
from hdflow_service.openai.responses.output_items import Json
from hdflow_service.openai.responses.record import Record
from hdflow_service.openai.responses.request import ResponseRequest
from hdflow_service.openai.responses.translation import as_turns

# msg_0123456789abcdef0123456789abcdef_0
OUTPUT_ITEM_ID = re.compile(r"(?P<kind> rs | msg | fc ) _ (?P<job> [0-9a-f]{32} ) _ (?P<place> \d+ )", re.VERBOSE)
USUAL_TURN_BYTES = 200


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)
    listed: list[Json] = field(default_factory=list)
    """The same, as `input_items` gives it."""
    files: list[File] = field(default_factory=list)
    """Those of the previous response."""
    documents: Documents | None = None
    """The same. A request's own replace them."""
    taken_bytes: int = 0
    """The size of what it has from earlier responses."""

    def add(self, items: list[Item]) -> None:
        self.turns = as_turns(items, self.turns)
        self.listed += [item.listed() for item in items]


async def conversation_of(body: ResponseRequest, caller: Caller) -> Conversation:
    """What it takes from earlier responses may be as large as a request's body, and no larger."""
    conversation = await _previous(body.previous_response_id, caller) if body.previous_response_id else Conversation()
    _limit(conversation.taken_bytes, caller.settings.max_body_bytes)
    outputs: dict[str, list[Item]] = {}
    items: list[Item] = []
    for item in body.input:
        if item.type != "item_reference":
            items.append(item)
        elif referred := await _referred(item.id or "", caller, outputs):
            items.append(referred)
            conversation.taken_bytes += len(to_json(referred, exclude_none=True))
            _limit(conversation.taken_bytes, caller.settings.max_body_bytes)
    await aside(caller.body_bytes + conversation.taken_bytes, conversation.add, items)
    if not (conversation.turns or body.instructions):
        raise Refusal(400, "invalid_value", "input is required, with at least one message.", "input")
    return conversation


async def _previous(id: str, caller: Caller) -> Conversation:
    try:
        record = await Record.read(id, caller, files=True)
        result = (await caller.read(record.job.id)).result()
    except Refusal as refusal:
        message = f"previous_response_id: {refusal.error.message}"
        raise Refusal(400, "previous_response_not_found", message, "previous_response_id") from None
    if not result.ended:
        message = f"previous_response_id: The response {id} has not ended."
        raise Refusal(400, "previous_response_not_ended", message, "previous_response_id")
    return await aside(len(record.messages) * USUAL_TURN_BYTES, _continued, record, result)


def _continued(record: Record, result: Result) -> Conversation:
    turns = [Turn.model_validate(message) for message in record.messages]
    conversation = Conversation(turns, record.input_items, record.job.request.files, record.job.request.documents)
    conversation.add(_as_input(result))
    conversation.taken_bytes = max(_size(conversation.turns), _size(conversation.listed))
    return conversation


async def _referred(id: str, caller: Caller, outputs: dict[str, list[Item]]) -> Item | None:
    """None for thinking that no prompt needs, and for the later parts of a text, whose first item holds it all."""
    missing = Refusal(404, "item_not_found", f"input refers to the item {shown(id)}, which may have expired.", "input")
    if not (parts := OUTPUT_ITEM_ID.fullmatch(id)):
        raise missing
    if parts["job"] not in outputs:
        try:
            outputs[parts["job"]] = _as_input((await caller.read(parts["job"])).result())
        except Refusal:
            raise missing from None
    item = next((each for each in outputs[parts["job"]] if each.id == id), None)
    if item is None and (parts["kind"] == "fc" or (parts["kind"], parts["place"]) == ("msg", "0")):
        raise missing
    return item


def _as_input(result: Result) -> list[Item]:
    """Only a turn with tool calls takes its thinking along."""
    thinking = result.reply.reasoning if result.reply and result.reply.tool_calls else ""
    return [Item.model_validate(item) for item in whole_output(result, thinking)]


def _size(items: list[Turn] | list[Json]) -> int:
    """One by one, since no other thread runs during a `to_json`."""
    return sum(len(to_json(item, exclude_none=True)) + 1 for item in items) + 1


def _limit(size: int, most: int) -> None:
    if size > most:
        message = f"input may take {most} bytes from earlier responses, and takes at least {size}."
        raise Refusal(400, "above_limit", message, "input")
