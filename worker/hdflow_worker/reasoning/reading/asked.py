"""What a problem asks of its answer's form."""

import re
from dataclasses import dataclass
from fractions import Fraction

from hdflow_worker.reasoning.reading.values.units import unit_named
from hdflow_worker.reasoning.reading.values.words import DOWNWARD, SPELT

PLACES = re.compile(
    r"\b(\d\d?|[a-z]+)[ -](?:decimals?\b|d\.?p\b|nachkommastelle|dezimalstelle|décimale)", re.IGNORECASE
)
"""to two decimal places"""
FIGURES = re.compile(r"\b(\d\d?|[a-z]+)[ -]?(?:significant (?:fig|dig)|sig\.? ?fig|s\.f\b|sf\b)", re.IGNORECASE)
"""to 3 significant figures"""
NEAREST = re.compile(r"\bnearest (?:whole )?([a-z]+|10+\b)", re.IGNORECASE)
"""to the nearest cent"""
STEPS = {
    **{"thousandth": "0.001", "hundredth": "0.01", "cent": "0.01", "penny": "0.01", "tenth": "0.1"},
    **{"ten": "10", "hundred": "100", "thousand": "1000", "million": "1000000"},
    **dict.fromkeys(("integer", "number", "dollar", "euro", "pound", "percent", "degree", "unit"), "1"),
}
# What a problem says, and what an answer in that form looks like.
FORMS = [
    (re.compile(request, re.IGNORECASE), re.compile(form, re.IGNORECASE))
    for request, form in (
        (r"\bmixed (?:number|fraction)", r"-?\d+ \d+/\d+\D*"),
        (r"\b(?:as|in) an? (?:\w+ ){,2}fraction|lowest terms|\bwhat fraction", r"-?\d+/\d+\D*|.*\\frac.*"),
        (r"\b(?:as|in) (?:a )?decimal", r"-?\d*[.,]\d+"),
        (r"\b(?:as|in) (?:a )?percent|\bwhat percent", r".*%"),
        (r"\bscientific notation", r".*\d(?: ?\* ?10\^|e).*"),
        (
            r"\b(?:only|just) (?:the|a) number|\b(?:number|digits) only|\bwithout (?:the |any )?units?",
            r"-?\d+(?:\.\d+)?",
        ),
        (r"\binterval notation", r"[(\[].*[)\]]"),
        (r"\byyyy-mm-dd|\biso[ -]?(?:8601|format|date)", r"\d{4}-\d\d-\d\d.*"),
        (r"\b(?:mm/dd|dd/mm)/yy", r"\d\d/\d\d/\d+"),
        (r"\b(?:dd\.mm\.yy|tt\.mm\.jj)", r"\d\d\.\d\d\.\d+"),
        (r"\bhh:mm(?!:)|\b24-hour", r"\d\d:\d\d"),
        (r"\btrue or false", r"true|false"),
    )
]
EVERY_ONE = re.compile(r"\b(?:(?:find|list|enter|determine|give) all|possible values|in any order)\b", re.IGNORECASE)
ROOTS = re.compile(r"\b(?:solve|roots|solutions|zeros|zeroes)\b", re.IGNORECASE)
IN_ORDER = re.compile(
    r"\b(?:sort\w*|(?<!any )order(?!ed (?:pair|triple))\w*|rank\w*|respectively|(?:a|de)scending|(?:in|de)creasing)\b"
    r"|\b(?:smallest|least|largest|greatest) (?:to|first)\b",
    re.IGNORECASE,
)
UNKNOWNS = re.compile(r"\b(?:system|pairs?|triples?)\b|\b[a-z]\$? and \$?[a-z]\b", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n+|(?<=[。\uff1f])")
REQUEST = re.compile(
    r"\b(?:what|how|when|give|find|calculate|compute|determine|state|report|return|work out|solve|list)\b.*", re.I
)
ANOTHER_PART = re.compile(r"(?:\band|,) (?:also |then )?(?:the|its|their|how|what|when)\b", re.IGNORECASE)
"""Give the VAT and the gross price."""
NUMERIC = re.compile(
    r"""\b(?: how\ (?:much|many|long|far|old|fast) | calculate | compute | evaluate | solve | work\ out
      | number\ of(?!\ the) | integer | amount | total | sum | difference | average | mean | price | cost
      | rate | ratio | probability | percent\w*
      | wie\ ?viele? | combien | cuánt[oa]s? | quant[oaie]s? | hoeveel | сколько )\b | 多少 | いくら""",
    re.VERBOSE,
)
NAMING = re.compile(r"(?:\w+:? )?(?:who|whom|whose|which|where)\b.*\?")
IDENTIFIER = r"""(?: ids? | identifiers? | paths? | files? | filename | folders? | directory | url | ip | address
    | user\ ?name | login | account | password | key | token | hash | sku | code | version | release | image | tag
    | branch | command | variable | genotype | user | role | group | host(?:name)? | table | column | field )"""
IDENTIFYING = re.compile(
    rf"""\b(?: which\ (?:\w+\ )? {IDENTIFIER} \b | what\ {IDENTIFIER} \ (?:is|was|has|had|does|did|do|should)\b
      | (?:what(?:'s|\ is|\ was|\ are)|name|(?:give|tell)(?:\ me)?|find|extract|return|calculate)
        \ (?:the|its|his|her|their|my) \ (?:[\w']+\ )? {IDENTIFIER} (?:\ number|\ name)?
        (?:[.?:]|\Z|\ (?:of|for|in|to|from|that)\b) )""",
    re.VERBOSE,
)
"""What is the next version? But not: what is the account balance?"""
COUNTED_IN = re.compile(r"\b(?:how many|in) (?:more )?([a-z]+)", re.IGNORECASE)
RESHAPING = re.compile(r"\b(?:factor(?:i[sz]e)?|expand)\b(?! of)|\b(?:factori?[sz]?ed|expanded|vertex) form\b")
COMBINES = re.compile(r"\b(?:together|altogether|combined|in total|in all|between|(?:sum|product|ratio|cost) of)\b")
QUESTION = re.compile(r"[?\uff1f]|^\W*(?:who|whom|whose|which|where|what|when|why|how)\b", re.IGNORECASE)
FAVOUR = re.compile(r"\b(?:(?:can|could|would|will) you|please)\b", re.IGNORECASE)
"""Could you sum this up?"""


@dataclass(frozen=True)
class Asked:
    step: Fraction | None = None
    """What to round to."""
    figures: int | None = None
    """How many significant figures to keep."""
    forms: tuple[re.Pattern[str], ...] = ()
    wants_all: bool = False
    """Whether it wants all that fit, in no order."""
    wants_roots: bool = False
    """The same, if they are values of an unknown."""
    is_system: bool = False
    """Whether it has several unknowns, so that `1, 2` may be one solution."""
    question: str = ""
    """The words that ask, if they may ask for several things."""
    parts: int = 1
    """How many things they plainly ask for."""
    wants_number: bool = False
    """Whether it plainly asks for one, so that `3.10` is no version and `007` no code."""
    wants_name: bool = False
    """Whether it asks who, which or where, so that a number is only a part of an answer such as `Tier 1`."""
    wants_identifier: bool = False
    """Whether it asks for an id, a file, a version or the like."""
    wants_fall: bool = False
    """Whether it asks by how much something is less, so that `5 fewer` is 5."""
    wants_percent: bool = False
    wants_shape: bool = False
    """Whether it asks to factor or expand, so that a formula's value is not all that counts."""
    units: frozenset[str] = frozenset()
    """Those that it asks in, as by `how many hours`."""


def asked_in(problem: str) -> Asked:
    steps = [Fraction(1, 10**count) for count in _counts(PLACES, problem)]
    nearest = [name if name.isdigit() else STEPS.get(name.lower()) for name in NEAREST.findall(problem)]
    steps += [Fraction(step) for step in nearest if step and len(step) < 20]
    sentences = SENTENCE_END.split(problem.strip().casefold())
    requests = [found[0] for sentence in sentences if (found := REQUEST.search(sentence)) and _asks(found)]
    wants_name = any(map(NAMING.fullmatch, sentences))
    wants_number = not wants_name and any(map(NUMERIC.search, requests or sentences[-1:]))
    asking = " ".join(requests or sentences[-1:])
    requests = [request for request in requests or sentences[-1:] if not COMBINES.search(request)]
    question = " ".join(requests)
    parts = sum(1 + ("and " in request) * len(ANOTHER_PART.findall(request)) for request in requests)
    wants_all, is_ordered = bool(EVERY_ONE.search(problem)), IN_ORDER.search(problem)
    return Asked(
        question=question if parts > 1 or re.search(r" (?:and|und|et|y|e|en|и) |[和与]", question) else "",
        parts=max(parts, 1),
        wants_number=wants_number,
        wants_name=wants_name,
        wants_identifier=any(
            IDENTIFYING.search(each) for each in sentences if each.endswith("?") or IDENTIFYING.match(each)
        ),
        wants_fall=bool(DOWNWARD.search(asking)),
        wants_percent=bool(re.search("percent|%", f"{asking} {sentences[-1]}")),
        wants_shape=bool(RESHAPING.search(problem.casefold())),
        units=frozenset(filter(None, map(unit_named, COUNTED_IN.findall(asking)))),
        step=min(steps, default=None),
        figures=max(_counts(FIGURES, problem), default=None),
        forms=tuple(form for request, form in FORMS if request.search(problem)),
        wants_all=wants_all and not is_ordered,
        wants_roots=bool(ROOTS.search(problem)) and not is_ordered,
        is_system=bool(UNKNOWNS.search(problem)) or (problem.count("=") > 1 and not wants_all),
    )


def is_a_question(problem: str) -> bool:
    """Plainly one, and no order that is politely put."""
    return bool(QUESTION.search(problem)) and not FAVOUR.search(problem)


def _counts(pattern: re.Pattern[str], problem: str) -> list[int]:
    written = pattern.findall(problem.lower())
    return [int(count) if count.isdigit() else SPELT[count] for count in written if count.isdigit() or count in SPELT]


def _asks(request: re.Match[str]) -> bool:
    """A question or an order, but not an order about the answer's form."""
    is_order = not re.search(r"[^\W\d]{2}", request.string[: request.start()])
    return (is_order or request[0].endswith("?")) and not re.search(r"\b(?:answers?|results?|only)\b", request[0])
