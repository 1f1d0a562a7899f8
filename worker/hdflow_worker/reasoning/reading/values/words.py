"""The words around a value: which of them matter, and which make it something other than the value."""

import re

# With one of these beside it, a value is not the answer by itself.
QUALIFIER = re.compile(
    r"""not|no|never|cannot|\w+n't|than|least|most|or|between|except|until|maybe|perhaps   # at least 5
    |nicht|oder|pas|ou|mindestens|höchstens|.*(?:不|至少|至多|或|以上|以下).*
    |minus|negative|plus|squared|cubed|pi|π|sqrt|root|ln|log|sin|cos|tan|exp|factorial|mod  # ln 2
    |half|halves|twice|thirds?|quarters?|\w+(?<!mon)ths|dozen|hundred|thousand|\w+illion    # 2 fifths
    |loss|deficit|fall|fell|drop(?:ped)?|down|(?:decreas|declin)ed?|reduction|below         # a loss of $500
    |[pa]m|bce?""",
    re.VERBOSE,
)
DOWNWARD = re.compile(
    r"""\b(?: los(?:e[sr]?|t|ing|s) | ow(?:e[sd]?|ing) | debt | overdrawn | short(?:fall|er)? | behind | ago | earlier
      | fewer | less | lower | smaller | cheaper | slower | younger | lighter | colder
      | (?:decreas|declin|reduc)\w+ | shr[aiu]nks? | sank | sunk | drops? | f[ae]ll(?:s|en)? )\b""",
    re.VERBOSE,
)
"""`5 fewer` is 5 to a question that asks how many fewer, and may be -5 to any other."""
BOUND = re.compile(r"\b(?:over|under|above|before|after|up to|within)\W*\Z", re.IGNORECASE)
"""These qualify a value only right before it: `after 5 pm`, but not `$14 after tax`."""
TRUTH = {
    **dict.fromkeys(("yes", "true", "ja", "wahr", "oui", "vrai", "sí", "sì", "sim", "да", "是", "是的", "はい"), "yes"),
    **dict.fromkeys(("no", "false", "nein", "falsch", "non", "faux", "não", "нет", "否", "不是", "いいえ"), "no"),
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
CAPITALISED = re.compile(r"(?<![^ (\['\"])(?<!\d )[^\W\d_]++(?=[)\]'\",.:;!?]*+(?: |\Z)|'[a-z])")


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


def words_around(before: str, after: str) -> str | None:
    """The words beside a value, in order, with `#` for it. None if they are not prose, or change the value."""
    text = f"{before} {after}".casefold()
    words = re.findall(r"[^\W\d]+(?:'t)?", text)
    if not PROSE.fullmatch(text) or BOUND.search(before) or any(map(QUALIFIER.fullmatch, words)):
        return None
    return " ".join(re.findall(r"\w+|#", folded(f"{before} # {after}"))) if words else ""


def folded(text: str) -> str:
    """Without the capitals that begin ordinary words. Any other may tell two ids apart, or `5 Mg` from `5 mg`."""
    return CAPITALISED.sub(lambda word: word[0].lower() if word[0].istitle() else word[0], " ".join(text.split()))
