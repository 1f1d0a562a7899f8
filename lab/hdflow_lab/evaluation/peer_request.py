"""A problem as one chat request, for a server that has no fields for labels, documents or files."""

import json
from typing import Any

from hdflow.files import File
from hdflow.material import described
from hdflow_lab.errors import LabError
from hdflow_lab.inputs import Inputs, structure_in
from hdflow_lab.problems import NOT_FOUND, Problem

REQUEST = 'Work it out step by step. Then end your reply with "FINAL ANSWER:" and the answer.'


def chat_for(problem: Problem, inputs: Inputs) -> dict[str, Any]:
    """With labels or a schema, it is one constrained call."""
    if "proposed_answer" in inputs:
        raise LabError(f"{problem.origin} has a proposed answer, which another server cannot score.")
    schema = _schema(inputs)
    parts = [*_material(inputs), problem.problem]
    if "labels" in inputs:
        listed = (f"{label}: {text}" if text else label for label, text in described(inputs["labels"]).items())
        parts.append("The labels are:\n" + "\n".join(listed))
    elif schema:
        parts.append(f"Reply with JSON that fits this schema: {json.dumps(schema, ensure_ascii=False)}")
    elif not (problem.tools or problem.tests):
        parts.append(REQUEST + f" If the documents do not say, the answer is {NOT_FOUND}." * ("documents" in inputs))
    system = [{"role": "system", "content": inputs["instructions"]}] if "instructions" in inputs else []
    body: dict[str, Any] = {"messages": [*system, {"role": "user", "content": "\n\n".join(parts)}]}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return body | ({"tools": json.loads(problem.tools)} if problem.tools else {})


def constrained_answer(reply: str, inputs: Inputs) -> str | None:
    """The answer in a reply that was held to JSON, if this one was."""
    if (value := structure_in(reply)) is None or not _schema(inputs):
        return None
    return str(value.get("label")) if "labels" in inputs and isinstance(value, dict) else reply.strip()


def _schema(inputs: Inputs) -> dict[str, Any] | None:
    """A label goes inside an object, since OpenAI takes no other schema."""
    if "labels" not in inputs:
        return inputs.get("answer_schema")
    label = {"type": "string", "enum": list(inputs["labels"])}
    return {"type": "object", "properties": {"label": label}, "required": ["label"], "additionalProperties": False}


def _material(inputs: Inputs) -> list[str]:
    parts = [
        f"Document {at}:\n{each}" if isinstance(each, str) else f"Document {each['id']}:\n{each['text']}"
        for at, each in enumerate(inputs.get("documents", ()), 1)
    ]
    for file in map(File.model_validate, inputs.get("files", ())):
        try:
            parts.append(f"{file.name}:\n{file.data().decode('utf-8-sig')}")
        except UnicodeDecodeError:
            raise LabError(f"{file.name} is not UTF-8 text, so another server cannot be shown it.") from None
    return parts
