"""What a schema says of one place in a value, over all that it refers to or chooses among there."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from hdflow.schemas import referred

CHOICES = ("anyOf", "oneOf", "allOf")
DISPUTED = object()


class Place:
    def __init__(self, nodes: Sequence[Any], root: dict[str, Any]) -> None:
        self._root = root
        defaults = [node.get("default") for node in nodes if isinstance(node, dict)]
        self.default = defaults[0] if defaults and defaults.count(defaults[0]) == len(defaults) else DISPUTED
        """What it means if it is left out."""
        self._branches: dict[int, dict[str, Any]] = {}
        left = list(nodes)
        while left:
            if isinstance(node := left.pop(), dict) and id(node) not in self._branches:
                self._branches[id(node)] = node
                left += [referred(node["$ref"], root)] if "$ref" in node else []
                left += [each for keyword in CHOICES for each in node.get(keyword, ())]

    def stated(self, *keywords: str) -> list[Any]:
        return [branch[keyword] for branch in self._branches.values() for keyword in keywords if keyword in branch]

    @cached_property
    def types(self) -> set[str]:
        return {name for each in self.stated("type") for name in ([each] if isinstance(each, str) else each)}

    @cached_property
    def members(self) -> list[Any]:
        return [*self.stated("const"), *(member for listed in self.stated("enum") for member in listed)]

    @property
    def described(self) -> dict[str, str]:
        """Each member that is a text, with the description that it has as a `const`."""
        told = {each["const"]: each.get("description") for each in self._branches.values() if "const" in each}
        return {member: str(told.get(member) or "") for member in self.members}

    @property
    def is_closed(self) -> bool:
        """Whether it can only be one of its members, a truth value or null."""
        ends = [each for each in self._branches.values() if not each.keys() & {"$ref", "const", "enum", *CHOICES}]
        return bool(self._branches) and all(
            each.get("type") in ("boolean", "null", ["boolean", "null"]) for each in ends
        )

    @cached_property
    def fields(self) -> dict[str, "Place"]:
        listed = self.stated("properties")
        names = dict.fromkeys(name for each in listed for name in each)
        return {name: Place([each[name] for each in listed if name in each], self._root) for name in names}

    @cached_property
    def inner(self) -> "Place":
        """That of a list's items, and of the fields that have no name of their own."""
        prefixed = [each for listed in self.stated("prefixItems") for each in listed]
        return Place([*self.stated("items", "additionalProperties"), *prefixed], self._root)

    def below(self) -> "Place":
        """All the places one level down, as one."""
        named = [each for listed in self.stated("properties") for each in listed.values()]
        return Place([*named, *self.stated("items", "additionalProperties")], self._root)

    def field(self, name: str) -> "Place":
        return self.fields.get(name, self.inner)
