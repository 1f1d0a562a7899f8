"""When two answers in text are the same answer, and which spelling to return."""

from collections.abc import Sequence

from hdflow_worker.reasoning.reading.meaning import Meaning, meaning_of, option_meant, options_in
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.voting.formulas import Formulas


class TextAnswers:
    def __init__(self, context: Context) -> None:
        self.options = options_in(context.request.problem)
        self._formulas = Formulas(context)

    def meaning(self, answer: str) -> Meaning:
        return meaning_of(option_meant(answer, self.options) or answer)

    async def place(self, answer: str, groups: Sequence[Sequence[str]]) -> int | None:
        """The index of the group of answers that this one joins, if any."""
        meaning = self.meaning(answer)
        for index, spellings in enumerate(groups):
            # Agreement is not transitive: 12 agrees with both 12 cm and 12 m.
            if max(map(self.meaning, spellings), key=lambda each: each.unit).agrees_with(meaning):
                return index
        for index, spellings in enumerate(groups):
            if await self._formulas.agree(spellings[0], answer):
                return index
        return None

    def wording(self, spellings: Sequence[str]) -> str:
        """The tersest. A percentage keeps its sign, without which it is another number."""
        return min(spellings, key=lambda answer: ("%" not in answer, len(answer)))
