"""The names of units, currencies and scales in the languages that are read, from Babel."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from babel.numbers import format_compact_decimal, get_currency_name, get_currency_symbol
from babel.units import format_unit

from hdflow_worker.reasoning.reading.values.locales import LANGUAGES

# Each unit's size among those of its kind. One of size 0 converts to no other.
MEASURES = {
    "length": "millimeter 0.001 centimeter 0.01 meter 1 kilometer 1000 inch 0.0254 foot 0.3048 yard 0.9144 "
    "mile 1609.344",
    "mass": "milligram 0.001 gram 1 kilogram 1000 tonne 1000000 ounce 28.349523125 pound 453.59237",
    "duration": "millisecond 0.001 second 1 minute 60 hour 3600 day 86400 week 604800 month 0 year 0",
    "volume": "milliliter 0.001 liter 1 cubic-centimeter 0.001 cubic-meter 1000 gallon 0",
    "area": "square-centimeter 0.0001 square-meter 1 square-kilometer 1000000 square-inch 0.00064516 "
    "square-foot 0.09290304",
    "speed": "meter-per-second 3.6 kilometer-per-hour 1 mile-per-hour 1.609344",
    "angle": "degree 0 radian 0",
    "temperature": "celsius 0 fahrenheit 0 kelvin 0",
    "power": "watt 1 kilowatt 1000",
    "energy": "joule 1 kilojoule 1000 kilowatt-hour 3600000 kilocalorie 0",
    "electric": "volt 0 ampere 0 ohm 0",
    "force": "newton 0",
    "frequency": "hertz 1 kilohertz 1000 megahertz 1000000 gigahertz 1000000000",
    "pressure": "kilopascal 0 bar 0",
    "digital": "kilobyte 0 megabyte 0 gigabyte 0 terabyte 0",
}
SIZES = {
    unit: (kind, Fraction(size)) for kind, sizes in MEASURES.items() for unit, size in re.findall(r"(\S+) (\S+)", sizes)
} | {"USD": ("dollars", Fraction(100)), "cent": ("dollars", Fraction(1))}
CURRENCIES = "USD EUR GBP JPY CNY INR KRW CHF RUB BRL PLN SEK DKK CZK TRY CAD AUD"
EVERYDAY_UNITS = {
    "%": "%, percent, per cent, prozent, pour cent, por ciento",
    "USD": "$, us$, dollar, dollars",
    "cent": "¢, cent, cents",
    "GBP": "£",
    "YEN_OR_YUAN": "¥",
    "JPY": "yen",
    "CNY": "元, yuan, rmb",
    "INR": "rs, rupee, rupees",
    "KRW": "원",
    "meter": "metre, metres",
    "centimeter": "centimetre, centimetres",
    "kilometer": "kilometre, kilometres",
    "liter": "litre, litres",
    "pound": "lbs",
    "hour": "hrs",
    "minute": "mins",
    "second": "secs",
    "kilometer-per-hour": "kph, kmh, km/hr, km per hour",
    "square-centimeter": "square cm, sq cm",
    "square-meter": "sq m",
}
ALSO_MEANS = {"degree": ("celsius", "fahrenheit"), "YEN_OR_YUAN": ("JPY", "CNY"), "pound": ("GBP",)}
EVERYDAY_SCALES = {"hundred": 100, "dozen": 12, "lakh": 10**5, "crore": 10**7, "mn": 10**6, "bn": 10**9, "百万": 10**6}
LETTER_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
"""Scales only in a sum of money, such as `$5m`."""
LETTER_UNITS = {"m": "meter", "g": "gram", "s": "second", "h": "hour", "l": "liter", "L": "liter", "K": "kelvin"}
LETTER_UNITS |= {"W": "watt", "J": "joule", "V": "volt", "A": "ampere", "N": "newton"}


def unit_named(name: str) -> str | None:
    """`kilometer` for `km`, `Kilometer` or `公里`, and `EUR` for `€`."""
    return LETTER_UNITS.get(name) or _units().get(_key(name))


def scale_named(name: str) -> int | None:
    """1,000,000 for `million`, `Mio.` or `млн`."""
    return _scales().get(_key(name))


def is_currency(unit: str) -> bool:
    return unit.isupper()


def ratio(unit: str, other: str) -> Fraction | None:
    """How many of `other` make one `unit`, if that is fixed."""
    if unit == other or other in ALSO_MEANS.get(unit, ()) or unit in ALSO_MEANS.get(other, ()):
        return Fraction(1)
    (kind, size), (other_kind, other_size) = (SIZES.get(each, (each, Fraction(0))) for each in (unit, other))
    return size / other_size if kind == other_kind and size and other_size else None


def _key(name: str) -> str:
    return " ".join(name.casefold().replace("²", "^2").replace("³", "^3").replace(".", "").split())


@cache
def _units() -> dict[str, str]:
    names = {name: unit for unit, listed in EVERYDAY_UNITS.items() for name in listed.split(", ")}
    for language in LANGUAGES:
        for name, unit in _unit_names(language):
            # A Latin letter or two is an abbreviation that English knows, or else too easily something else.
            if not re.fullmatch("[a-z]?" if language == "en" else "[a-z]{,2}", _key(name)):
                names.setdefault(_key(name), unit)
    return names


def _unit_names(language: str) -> Iterator[tuple[str, str]]:
    for unit, (kind, _) in SIZES.items():
        for count in (1, 2, 5) if kind in MEASURES else ():
            for length in ("long", "short", "narrow") if language == "en" else ("long", "short"):
                name = format_unit(count, f"{kind}-{unit}", length, locale=language)  # type: ignore[arg-type]
                yield name.replace(str(count), "", 1), unit
    for code in CURRENCIES.split():
        for name in (
            code,
            get_currency_symbol(code, language),
            *(get_currency_name(code, n, language) for n in (1, 5)),
        ):
            yield name, code


@cache
def _scales() -> dict[str, int]:
    names = dict(EVERYDAY_SCALES)
    for language in LANGUAGES:
        for scale in (10**3, 10**4, 10**6, 10**8, 10**9, 10**12):
            for count in (1, 2, 5):
                for form in ("long", "short"):
                    written = format_compact_decimal(count * scale, format_type=form, locale=language)
                    name = _key(written.removeprefix(str(count)))
                    if not re.search(r"\d|^(?:[a-z]{,2}|bin)$", name):
                        names.setdefault(name, scale)
    return names | {f"{name}s": names[name] for name in ("thousand", "million", "billion", "lakh", "crore")}
