"""Numbers and names as people read them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

# Hebrew, Arabic and the other scripts that run from right to left. A name in one may have digits
# and separators between its words.
_LETTERS = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]+"
_RIGHT_TO_LEFT = re.compile(rf"{_LETTERS}(?:[\d _/\u200c\u200d…-]+{_LETTERS})*\d*")


def number(value: float, decimals: int = 3) -> str:
    """A metric: fixed decimals, with more for a tiny value and none for a large one."""
    if math.isnan(value):
        return "undefined"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    if 1e-12 < abs(value) < 10 ** (1 - decimals) / 10:
        return f"{value:.2g}"
    return f"{value:z.{decimals}f}"


def index(value: float) -> str:
    """A stability index, of which three decimals are all that matter."""
    return "undefined" if math.isnan(value) else f"{value:.3f}"


def read_number(written: str) -> float:
    """A number or a percentage. Decimal, so that 7% is exactly the float 0.07."""
    digits = written.strip()
    return float(Decimal(digits[:-1]) / 100 if digits.endswith("%") else Decimal(digits))


def count(value: float) -> str:
    """A number of rows, which weights or a split tie can make fractional."""
    if math.isnan(value):
        return "undefined"
    if abs(value) >= 100 or math.isclose(value, round(value), rel_tol=1e-9, abs_tol=1e-12):
        return f"{value:z,.0f}"
    return f"{value:.3g}"


def percent(share: float, decimals: int = 0) -> str:
    """A share, in two digits at least, and those it takes not to pass for 0% or 100%."""
    if math.isnan(share):
        return "undefined"
    distance = 100 * min(abs(share), abs(1 - share))
    if 1e-9 < distance < (10 if abs(share) < 0.1 and not decimals else 1):
        decimals = max(decimals, 1 - math.floor(math.log10(distance)))
        return f"{100 * share:.{decimals}f}".rstrip("0").rstrip(".") + "%"
    return f"{share:z.{decimals}%}"


def apart_from(value: float, *limits: float, digits: int = 4) -> str:
    """A number in at least ``digits`` digits, and enough to show its side of each limit."""
    for shown in (f"{value:.{some}g}" for some in range(digits, 18)):
        read = float(shown)
        if all((read < one, read > one) == (value < one, value > one) for one in limits):
            break
    return shown


def level(confidence: float) -> str:
    """A confidence level or a target, exactly as it was asked for."""
    return f"{100 * confidence:.10g}%"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def plural(amount: float, noun: str) -> str:
    ending = "" if amount == 1 else "es" if noun.endswith("s") else "s"
    return f"{count(amount)} {noun}{ending}"


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values for an error message, quoted and cut short."""
    shown = [repr(value)[:60] for value in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def printable(name: object) -> str:
    """A user's text with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(
        ascii(character)[1:-1] if _steers(character) else character for character in str(name)
    )


def in_order(words: str) -> str:
    """For a browser: a mark after each right-to-left name, or it draws what follows into itself.

    A bare name stays as it is.
    """
    if words.isascii() or not re.search("[A-Za-z:,]", words):
        return words
    return _RIGHT_TO_LEFT.sub("\\g<0>\u200e", words)


def _steers(character: str) -> bool:
    reorders = unicodedata.bidirectional(character) in ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI")
    return reorders or unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
