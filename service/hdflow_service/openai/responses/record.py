"""What is kept of a response: its job, with the request's settings and input in the job's `Chat`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from hdflow.job import Job, Message
from hdflow.result import Result
from hdflow_service.caller import Caller
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.responses.output import whole_output
from hdflow_service.openai.responses.output_items import Json
from hdflow_service.openai.responses.shapes import RESPONSE_PREFIX, ResponseObject, item_id, response_object
from hdflow_service.openai.stream import whole_thinking


@dataclass(frozen=True)
class Record:
    job: Job
    echo: Json
    input: list[Json]

    @classmethod
    async def read(cls, id: str, caller: Caller, files: bool = False) -> Self:
        """A job that is not a stored response is no response."""
        with suppress(Refusal):
            job = await caller.request(id.removeprefix(RESPONSE_PREFIX), files=files)
            if id.startswith(RESPONSE_PREFIX) and job.chat and job.chat.response:
                return cls(job, **job.chat.response)
        message = f"There is no response {shown(id)}. It may have expired, or was not stored."
        raise Refusal(404, "response_not_found", message, "id")

    @property
    def as_summary(self) -> bool:
        return self.echo["reasoning"]["summary"] is not None

    @property
    def input_items(self) -> list[Json]:
        numbered = enumerate(self.input)
        return [{"id": item_id(item["type"], self.job.id, f"in{place}")} | item for place, item in numbered]

    @property
    def messages(self) -> list[Message]:
        """Its conversation, without the instructions."""
        messages = self.job.chat.messages if self.job.chat else []
        return messages[1:] if self.echo["instructions"] else messages

    def response(self, result: Result, output: list[Json]) -> ResponseObject:
        return response_object(result, self.job.accepted_at, self.echo, output)

    async def whole(self, result: Result, caller: Caller) -> ResponseObject:
        thinking = await whole_thinking(result, caller) if result.status == "succeeded" else ""
        return self.response(result, whole_output(result, thinking, self.as_summary))
