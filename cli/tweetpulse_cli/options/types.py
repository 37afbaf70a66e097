"""What an option's text may be. argparse reports a `ValueError` under the function's name."""

import math
from collections.abc import Callable


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def number_below(limit: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 <= float(text) < limit:
            raise ValueError(text)
        return float(text)

    return number


def language(text: str) -> str:
    if not (text.isascii() and text.isalpha() and len(text) == 2):
        raise ValueError(text)
    return text.lower()


def integer_in(allowed: range) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) not in allowed:
            raise ValueError(text)
        return int(text)

    return integer


COUNT = integer_in(range(1, 100_000))


def counts(text: str) -> tuple[int, ...]:
    return tuple(map(COUNT, text.split(",")))
