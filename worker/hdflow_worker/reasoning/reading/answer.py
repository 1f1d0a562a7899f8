"""Finds the answer in a reply, however the model marked it."""

import re

from hdflow_worker.reasoning.reading.thinking import without_thinking

FINAL_ANSWER = re.compile(r"final[ _]answer[*_]{0,2}(?: is\b ?:?| ?:|[ \t]*$)", re.IGNORECASE | re.MULTILINE)
LOOSE_ANSWER = re.compile(r"\banswer[*_]{0,2}(?: is\b ?:?| ?:)|^#### (?=[-$\d])", re.IGNORECASE | re.MULTILINE)
BOX_OR_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox) ?\{)|\\.|[{}]")
BETWEEN_BOXES = re.compile(r"(?:[ $,]|\\[()]|and|or){1,12}")
JSON_REPLY = re.compile(r'(?:```(?:json)?\s*)?\{\s*"')
JSON_FIELD = re.compile(
    r'"(?:final[ _]?)?answer" ?: ?(?:"((?:[^"\\]|\\.)*+)"|(-?[\d.][\d./]*|true|false|\[[^][]*+\]))', re.IGNORECASE
)
NEXT_SENTENCE = re.compile(r"(?<=[\d$)*])\. (?=[A-Z][a-z]* [a-z]+ )")
REMARKED = re.compile(r"(.{1,100}(?<!:))\n\n.+(?:\n\n|\Z)")
VERSE = re.compile(r"(?:[^\d\n]{20,100}\n){3}[^\d\n]{20}")
FENCED = re.compile(r'```[^\n`]*\n(.*?)```|"""(.*?)"""', re.DOTALL)
NUMBER = r"-?\$?\d+(?:[.,/]\d+)*%?"
LONE_ANSWER = re.compile(rf"(?:(\([A-Z]\))(?: [^()\n]*)?|([A-Za-z]+)|(?:[-+*/^().,\d ]+= )?({NUMBER}))\.?")
WRAPPERS = (("**", "**"), ("`", "`"), ("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"))


def extract(reply: str) -> str | None:
    """The last answer that the reply marks as one, with its own characters intact."""
    text = without_thinking(reply)
    if JSON_REPLY.match(text) and (field := _field(text)):
        return field
    return _after(FINAL_ANSWER, text) or last_box(text) or _field(text) or _after(LOOSE_ANSWER, text)


def lone_answer(reply: str) -> str | None:
    """A reply that is only an option, a word, a number or one sum needs no mark."""
    lone = LONE_ANSWER.fullmatch(reply)
    return lone and (lone[1] or lone[2] or lone[3])


def last_box(text: str) -> str | None:
    """What the last `\\boxed{}` holds. Boxes side by side, as in `\\boxed{1} or \\boxed{2}`, are one answer."""
    found: list[str] = []
    depth = start = end = 0
    for mark in BOX_OR_BRACE.finditer(text):
        if mark["box"]:
            if depth or not BETWEEN_BOXES.fullmatch(text, end, mark.start()):
                found = []
            depth, start = 1, mark.end()
        elif depth and not (depth := depth + {"{": 1, "}": -1}.get(mark[0], 0)):
            found.append(text[start : mark.start()].strip())
            end = mark.end()
    return None if depth else ", ".join(dict.fromkeys(found)) or None


def _after(marker: re.Pattern[str], text: str) -> str | None:
    markers = list(marker.finditer(text))
    if not markers:
        return None
    last = markers[-1]
    rest = text[last.end() :]
    line_start = text.rfind("\n", 0, last.start()) + 1
    if text.count("**", line_start, last.end()) % 2:
        rest = rest.replace("**", "", 1)
    if fenced := FENCED.match(rest.lstrip()):
        return (fenced[1] or fenced[2] or "").strip() or None
    answer = _extent(rest.split("\n###")[0])
    return last_box(answer) or _bare(answer) or None


def _extent(rest: str) -> str:
    """How much of what follows a marker is the answer, and not a remark on it."""
    line, _, below = rest.partition("\n")
    if not line.strip():
        remarked = REMARKED.match(below.strip())
        return remarked[1] if remarked else below
    if VERSE.match(rest) or (line.rstrip().endswith(("[", "{", ":")) and any(map(str.isalnum, below))):
        return rest
    return NEXT_SENTENCE.split(line, maxsplit=1)[0]


def _field(text: str) -> str | None:
    """The `answer` of a JSON object. Models seldom escape LaTeX as JSON wants, so no parser would take it."""
    fields = list(JSON_FIELD.finditer(text))
    if not fields:
        return None
    quoted, other = fields[-1].groups()
    answer = other or re.sub(r'\\(["\\]|n(?![a-z]))', lambda escape: escape[1].replace("n", "\n"), quoted)
    return last_box(answer) or _bare(answer) or None


def _bare(answer: str) -> str:
    answer = answer.strip()
    if "\n" not in answer and not answer.endswith(".."):
        answer = answer.removesuffix(".")
    for opening, closing in WRAPPERS:
        inner = answer.removeprefix(opening).removesuffix(closing)
        if len(inner) == len(answer) - len(opening + closing) and closing not in inner:
            answer = inner.strip()
    return answer
