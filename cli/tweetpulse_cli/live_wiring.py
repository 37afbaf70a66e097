"""Options turned into live sources."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any


def live_sources_from(arguments: Namespace, names: Sequence[str]) -> list[Any]:
    raise NotImplementedError
