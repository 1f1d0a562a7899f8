"""What a caller gives besides the problem: the labels to choose from, and the documents that an answer must rest on."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

MOST_LABELS = 1000
LONGEST_LABEL_CHARS = 200
MOST_DOCUMENTS = 200


class Document(BaseModel):
    """A text with a name, by which `evidence` refers to it."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True)

    id: str = Field(min_length=1, max_length=200)
    text: str


def described(labels: list[str] | dict[str, str]) -> dict[str, str]:
    """Each label's description, which may be empty."""
    return labels if isinstance(labels, dict) else dict.fromkeys(labels, "")


def texts_by_name(documents: Iterable[str | Document]) -> dict[str | int, str]:
    """A document's name is its id, or else its index."""
    return dict((at, each) if isinstance(each, str) else (each.id, each.text) for at, each in enumerate(documents))


# The next two check the form themselves, since a union's own error names every form that was tried.
def _sound_labels(labels: Any) -> Any:
    if not isinstance(labels, list | tuple | dict):
        raise ValueError("must be a list of strings, or an object from each label to its description")
    if not 2 <= len(labels) <= MOST_LABELS:
        raise ValueError(f"must have from 2 to {MOST_LABELS} labels")
    for at, label in enumerate(labels):
        if not isinstance(label, str):
            raise ValueError(f"must have a string at index {at}")
        if not label.strip():
            raise ValueError(f"must not have a blank label, as at index {at}")
        if len(label) > LONGEST_LABEL_CHARS or len(label.strip().splitlines()) > 1:
            raise ValueError(f"must have one line of at most {LONGEST_LABEL_CHARS} characters at index {at}")
        if isinstance(labels, dict) and not isinstance(labels[label], str | None):
            raise ValueError(f'must have a string as the description of "{label}"')
    if repeated := _repeated(" ".join(label.split()) for label in labels):
        raise ValueError(f'must not have "{repeated}" twice')
    return {label: text or "" for label, text in labels.items()} if isinstance(labels, dict) else labels


def _read_documents(documents: Any) -> Any:
    if not isinstance(documents, list | tuple):
        raise ValueError('must be a list of strings, or of objects with "id" and "text"')
    if len(documents) > MOST_DOCUMENTS:
        raise ValueError(f"must have at most {MOST_DOCUMENTS} documents, not {len(documents)}")
    named = _NAMED.validate_python({at: each for at, each in enumerate(documents) if not isinstance(each, str)})
    return [named.get(at, each) for at, each in enumerate(documents)]


def _sound_documents(documents: list[str | Document]) -> list[str | Document]:
    if repeated := _repeated(each.id for each in documents if isinstance(each, Document)):
        raise ValueError(f'must not have the id "{repeated}" twice')
    if not any(text.strip() for text in texts_by_name(documents).values()):
        raise ValueError("must have at least one document that is not blank")
    return documents


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


_NAMED = TypeAdapter(dict[int, Document])
Labels = Annotated[list[str] | dict[str, str], BeforeValidator(_sound_labels)]
Documents = Annotated[list[str | Document], BeforeValidator(_read_documents), AfterValidator(_sound_documents)]
