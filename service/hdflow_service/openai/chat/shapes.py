"""The body of a chat completion."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from hdflow_service.openai.outcome import JobSummary


class AssistantMessage(TypedDict):
    """`reasoning` and `reasoning_content` hold the same thinking, since clients differ in which they read."""

    role: Literal["assistant"]
    content: str | None
    refusal: None
    reasoning: NotRequired[str]
    reasoning_content: NotRequired[str]
    tool_calls: NotRequired[list[dict[str, Any]]]


class Logprobs(TypedDict):
    content: list[dict[str, Any]]
    refusal: None


class Choice(TypedDict):
    index: int
    message: AssistantMessage
    logprobs: Logprobs | None
    finish_reason: str
    hdflow: NotRequired[JobSummary]


class PromptTokensDetails(TypedDict):
    cached_tokens: int


class CompletionTokensDetails(TypedDict):
    reasoning_tokens: int


class CompletionUsage(TypedDict):
    """Tokens over every call of every choice."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    prompt_tokens_details: PromptTokensDetails
    completion_tokens_details: CompletionTokensDetails


class ChatCompletion(TypedDict):
    """`hdflow` is the first choice's job. Where there are several choices, each also has its own."""

    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[Choice]
    usage: CompletionUsage
    hdflow: JobSummary
