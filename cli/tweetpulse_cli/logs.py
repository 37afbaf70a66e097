"""What reaches standard error."""

import json
import logging
import re
import sys
from argparse import Namespace
from datetime import UTC, datetime
from urllib.parse import unquote

_PARTS = ("", "_cli", "_dashboard", "_ingest", "_processor", "_trainer")
_SECRET_OPTION = re.compile("password|token$|alert_url")
_SHORTEST_SECRET = 6
"""Masking a shorter one would blot out ordinary words, and so give it away."""


class Terminal(logging.Handler):
    """Writes to whatever standard error is now, since a progress bar replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self._secrets: list[str] = []
        self._as_json = False
        logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[self])
        self._set_level("info")
        # These repeat, at length, what our own errors say once.
        for library in ("kafka", "waitress.queue", "sqlalchemy.pool"):
            logging.getLogger(library).setLevel(logging.CRITICAL)

    def follow(self, arguments: Namespace) -> None:
        """No message is meant to hold a secret. Masking them as well covers what libraries say."""
        options = vars(arguments)
        self._as_json = options.get("log_json", False)
        self._set_level(options.get("log_level") or "info")
        found = re.findall("(?:://[^:/@]*:|password=)([^@&]+)", options.get("db") or "")
        for name, value in options.items():
            if value and _SECRET_OPTION.search(name):
                found += value if isinstance(value, list) else [value]
        spellings = {spelling for secret in found for spelling in (secret, unquote(secret))}
        self._secrets = sorted(
            (s for s in spellings if len(s) >= _SHORTEST_SECRET and s != "tweetpulse"), key=len, reverse=True
        )

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            text = json.dumps(
                {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": text}
            )
        print(disarmed(text), file=sys.stderr)

    def _set_level(self, level: str) -> None:
        """Of our own packages only: a library's debugging output may quote a token."""
        for part in _PARTS:
            logging.getLogger(f"tweetpulse{part}").setLevel(level.upper())


def disarmed(text: str) -> str:
    """Without the control characters by which users' text could drive a terminal."""
    return re.sub("[\0-\t\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "?", text)
