"""What a preset adds to its jobs, besides the fields of their requests."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class Terms(BaseModel):
    """The operator writes these in a preset, and a worker reads them in a job."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    learn: bool = False
    """Keeps requests, results and feedback for `hdflow learn`. That is callers' text, and it does not expire."""
    precision: float | None = Field(None, gt=0, lt=1)
    """The share of accepted answers that must be right, such as 0.95. Nothing is accepted until that is certified."""
    audit: float = Field(0.05, ge=0, le=1)
    """The share of accepted answers that go to review too, chosen at random."""
    embedder: str = DEFAULT_EMBEDDER
    """What finds similar examples: a model that fastembed lists, or a Hugging Face repository or folder with ONNX."""
    tuned_model: str | None = Field(None, min_length=1)
    """The model that answers in place of its pool's, such as an adapter, by its name at that pool's engine."""
    larger_model: str | None = Field(None, min_length=1)
    """Its larger model in place of the workers', by its name at their own engine or at `--larger-model-url`."""

    @property
    def takes_examples(self) -> bool:
        return self.learn or self.precision is not None


class JobPreset(Terms):
    name: str
    policy: dict[str, Any] | None = None
    shelf: str | None = None
    """Where the rows and versions of this preset and this caller are, if it takes examples."""
    max_bytes: int = 0
    task: str = ""
    """A fingerprint of all that the preset says about how to answer. A certificate holds for one."""
    changed: list[str] = Field(default_factory=list)
    """The fields by which the caller made the job another task than the preset's."""

    @property
    def keeps_form(self) -> bool:
        """Whether the answer has the form that the preset's examples have."""
        return not {"labels", "answer_schema", "tests", "response_format", "tools"} & {*self.changed}
