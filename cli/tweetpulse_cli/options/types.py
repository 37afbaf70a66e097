"""What an option's text may be. argparse reports a `ValueError` under the function's name."""

import argparse
import math
from collections.abc import Callable


class Repeated(argparse.Action):
    """Gathers every use of an option. Unlike `append`, the first use replaces what the settings gave."""

    def __call__(self, _: object, namespace: argparse.Namespace, value: object, __: object = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, [*(() if earlier is self.default else earlier), value])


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
