"""Viewers of the same thing share one reading of it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_MOST_KEPT = 128
_LONGEST_SECONDS = 60


@dataclass
class _Reading:
    lock: threading.Lock = field(default_factory=threading.Lock)
    version: Hashable = None
    stands_until: float = 0
    number: int = 0
    value: Any = None


class Shared:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: OrderedDict[Hashable, _Reading] = OrderedDict()
        # From the clock, so that a restarted server does not repeat a number that a browser holds.
        self._numbers = count(time.time_ns() // 1000)

    def get(
        self, key: Hashable, version: Hashable, read: Callable[[], _Result], patience: float
    ) -> tuple[int, _Result]:
        """The reading, and a number that changes when it does.

        It is read again once `version` has moved, but stands for `patience` times as long as it took.
        """
        with self._lock:
            reading = self._kept.setdefault(key, _Reading())
            self._kept.move_to_end(key)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        with reading.lock:
            started = time.monotonic()
            if not reading.number or (reading.version != version and started >= reading.stands_until):
                reading.value, reading.version, reading.number = read(), version, next(self._numbers)
                reading.stands_until = started + min(
                    _LONGEST_SECONDS, patience * (time.monotonic() - started)
                )
            return reading.number, reading.value

    def forget(self) -> None:
        """After a viewer's own change, which they expect to see at once."""
        with self._lock:
            self._kept.clear()
