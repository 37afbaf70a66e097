"""Bluesky's Jetstream, saved as it came."""

from collections.abc import Mapping
from typing import Any

from tweetpulse_ingest.formats import JsonFormat
from tweetpulse_ingest.payloads import jetstream


def _recognises(item: Mapping[str, Any]) -> bool:
    payload = item.get("payload")
    return {"did", "time_us", "kind"} <= item.keys() or (
        isinstance(payload, dict) and "jetstream" in str(payload.get("$type"))
    )


FORMAT = JsonFormat(
    name="Bluesky Jetstream",
    recognises=_recognises,
    reader=lambda member: lambda raw: jetstream.outcome(jetstream.decode(raw)),
    keys={"text": "commit.record.text", "id": "did and commit.rkey", "time": "time_us"},
    escaped=False,
)
