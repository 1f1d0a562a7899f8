"""The words around a value: which of them matter, and which make it something other than the value."""

import re

# With one of these beside it, a value is not the answer by itself.
QUALIFIER = re.compile(
    r"""not|no|never|cannot|\w+n't|than|least|most|or|between|except|until|maybe|perhaps   # at least 5
    |nicht|oder|pas|ou|mindestens|höchstens|.*(?:不|至少|至多|或|以上|以下).*
    |minus|negative|plus|squared|cubed|pi|π|sqrt|root|ln|log|sin|cos|tan|exp|factorial|mod  # ln 2
    |half|halves|twice|thirds?|quarters?|\w+(?<!mon)ths|dozen|hundred|thousand|\w+illion    # 2 fifths
    |[pa]m|bce?""",
    re.VERBOSE,
)
BOUND = re.compile(r"\b(?:over|under|above|below|before|after|up to|within)\W*\Z", re.IGNORECASE)
"""These qualify a value only right before it: `after 5 pm`, but not `$14 after tax`."""
FILLER = frozenset(
    re.findall(
        r"\w+",
        "the a an of in on at to for by with and is are was were be will would has have had it its he she they there "
        "we you i so thus therefore all total altogether overall answer result value final about approximately approx "
        "roughly around exactly comes equals makes gives gets costs needs unit units square cubic st nd rd th de ca "
        "der die das den am um ist sind le la el es est per each",
    )
)
TRUTH = {
    **dict.fromkeys(("yes", "true", "ja", "wahr", "oui", "vrai", "sí", "sì", "sim", "да", "是", "是的", "はい"), "yes"),
    **dict.fromkeys(("no", "false", "nein", "falsch", "non", "faux", "não", "нет", "否", "不是", "いいえ"), "no"),
}
FALL = "fall"
SYNONYMS = {
    word: meant
    for meant, listed in {
        FALL: "fell decrease decreased decline declined drop dropped reduction down loss deficit",
        "rise": "rose increase increased growth grew up gain",
        "year": "yr yearly annum annual annually",
        "month": "mo monthly",
        "week": "wk weekly",
        "day": "daily",
        "hour": "hr hourly",
    }.items()
    for word in listed.split()
}
ONES = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
)
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SPELT = {word: number for number, word in enumerate(ONES)} | {
    f"{tens}-{ONES[ones]}".removesuffix("-zero"): 20 + 10 * index + ones
    for index, tens in enumerate(TENS)
    for ones in range(10)
}
SIZES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{'|'.join(ONES[1:10])}))?|{'|'.join(ONES)})\b"
BELOW_1000 = rf"{BELOW_100}(?: hundred(?:(?: and)? {BELOW_100})?)?"
IN_WORDS = re.compile(rf"{BELOW_1000}(?: (?:{'|'.join(SIZES)}),?(?: and)? {BELOW_1000}){{,3}}(?: thousand)?", re.I)
"""one thousand two hundred and five"""
PROSE = re.compile(r"(?:[^\W\d_]|[ ,.:;'\"()。、]|(?<=[^\W\d])[-/](?=[^\W\d])|(?<=[^\W\d]{2})\^[23])*+")


def with_digits(text: str) -> str:
    """`7 days` for `seven days`, if it starts with its only number."""
    found = IN_WORDS.match(text)
    if not found or SPELT.keys() & re.findall(r"\w+", rest := text[found.end() :].casefold()) or rest[:1] == "-":
        return text
    if re.match(r" (?:million|billion)", rest) and SIZES.keys() & found[0].split():
        return text
    total = group = 0
    for word in re.findall(r"\w+", found[0].casefold()):
        if word in SIZES:
            total, group = total + group * SIZES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + SPELT.get(word, 0)
    return f"{total + group}{text[found.end() :]}"


def words_around(before: str, after: str) -> frozenset[str] | None:
    """What the text beside a value adds to it. None if it is not prose, or changes the value."""
    text = f"{before} {after}".casefold()
    words = re.findall(r"[^\W\d]+(?:'t)?", text)
    if not PROSE.fullmatch(text) or BOUND.search(before) or any(map(QUALIFIER.fullmatch, words)):
        return None
    # The A of `plan A` is no article.
    return content_words(text) | {letter.lower() for letter in re.findall(r"(?<=\w )A\b", f"{before}.{after}")}


def content_words(text: str) -> frozenset[str]:
    words = re.findall(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+", re.sub(r"'s\b", "", text.casefold()))
    meant = (SYNONYMS.get(word, word) for word in words if word not in FILLER)
    return frozenset(word.removesuffix("s") if len(word) > 2 else word for word in meant)


def are_compatible(words: frozenset[str], others: frozenset[str]) -> bool:
    """`18 apples` says what `She has 18 red apples` does, and not what `18 pears` does."""
    return words <= others or others <= words
