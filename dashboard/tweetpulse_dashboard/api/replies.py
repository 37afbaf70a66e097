"""JSON replies."""

from collections.abc import Mapping

import msgspec
from flask import Response


def as_json(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(body), status, headers, mimetype="application/json")


def refusal(why: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return as_json({"error": why.encode(errors="replace").decode()}, status, headers)
