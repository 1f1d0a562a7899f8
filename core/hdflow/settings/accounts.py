"""Names and quotas for API keys."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from hdflow.request import Input
from hdflow.settings.operator_file import Name, OperatorFile

UNNAMED = "unnamed"
"""The account of a key that has none, and of every caller where there are no keys."""

Key = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Account(Input):
    keys: Annotated[list[Key], BeforeValidator(lambda keys: [keys] if isinstance(keys, str) else keys)] = Field(
        min_length=1, repr=False
    )
    """More than one, while a key is being replaced."""
    daily_tokens: int | None = Field(None, ge=0)
    """Prompt and completion tokens, for all its keys together, from midnight UTC."""


class Accounts(OperatorFile):
    accounts: dict[Name, Account] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        if UNNAMED in self.accounts:
            raise ValueError(f"{UNNAMED} stands for the keys that have no account, so an account needs another name")
        holders: dict[str, str] = {}
        for name, account in self.accounts.items():
            for key in account.keys:
                if holders.setdefault(key, name) != name:
                    raise ValueError(f"{holders[key]} and {name} have the same key")
        return self
