"""Corrects a profile by what the model does. It costs no call, since it watches those that jobs make."""

from hdflow_worker.reasoning.runtime.profiles import GENERAL, Profile

# A model that can think may still pass over an easy question.
IGNORED_REQUESTS = 3


class Habits:
    def __init__(self, stated: Profile) -> None:
        self.stated = stated
        self.profile = stated
        """The stated profile, as the latest calls have corrected it."""
        self.is_known = stated != GENERAL
        """False until the model has shown whether it thinks unasked."""
        self._ignored = 0

    def observe(self, asked: bool | None, thought: bool, opened: bool | None) -> None:
        """`asked` is None where thinking was left to the engine, and `opened` where the call does not show it."""
        thinking = self.profile.thinking
        if asked and not thought:
            self._ignored += 1
            if self.stated == GENERAL and self._ignored >= IGNORED_REQUESTS:
                thinking = "never"
        elif thought:
            self._ignored = 0
            if asked is False:
                thinking = "always"
            elif thinking == "never":
                thinking = "on_request"
        elif thinking == "always":
            thinking = self.stated.thinking
        self.is_known |= asked is False or (asked is None and not thought)
        opened = self.stated.opened or (self.profile.opened if opened is None else opened)
        if (thinking, opened) != (self.profile.thinking, self.profile.opened):
            self.profile = self.stated.model_copy(update={"thinking": thinking, "opened": opened})
