"""English words that count as one: delay, delays, delayed. A family's terms have neighbouring ids."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

FAMILY_SIZE = 8
FIRST_UNLISTED_ID = 2**16
"""From here on, each term is a family of its own."""


@cache
def _families() -> list[list[str]]:
    text = (files("tweetpulse.text") / "languages" / "en.families.txt").read_text("utf-8")
    return [line.split() for line in text.splitlines() if not line.startswith("#")]


@cache
def listed_ids() -> dict[str, int]:
    """Stored counts depend on these, so a change to the list needs a migration."""
    numbered = enumerate(_families(), 1)
    return {
        word: family * FAMILY_SIZE + form for family, words in numbered for form, word in enumerate(words)
    }


def forms_of(word: str) -> list[str]:
    """Every word of its family, itself included."""
    return _families()[listed_ids()[word] // FAMILY_SIZE - 1] if word in listed_ids() else [word]


def family_of(ids: NDArray[Any]) -> NDArray[Any]:
    """For each term id, the first id of its family."""
    return np.asarray(ids - (ids & FAMILY_SIZE - 1) * (ids < FIRST_UNLISTED_ID))
