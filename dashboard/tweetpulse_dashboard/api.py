"""The HTTP API."""

from zoneinfo import ZoneInfo

import msgspec
from flask import Flask, Response, request

from tweetpulse.errors import TweetpulseError
from tweetpulse.insights.status import changes
from tweetpulse.insights.summary import summary
from tweetpulse.insights.window import Window
from tweetpulse.store.database import Store


def as_json(body: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, mimetype="application/json")


def add_api(server: Flask, store: Store, zone: ZoneInfo) -> None:
    @server.errorhandler(TweetpulseError)
    def unavailable(_: TweetpulseError) -> Response:
        return as_json({"error": "The database cannot be reached."}, 503)

    @server.get("/healthz")
    def health() -> Response:
        with store.reading() as connection:
            changes(connection)
        return as_json({"status": "ok"})

    @server.get("/api/summary")
    def get_summary() -> Response:
        # Ignoring a filter would pass off everything's figures as the filtered ones.
        if unknown := [
            name for name, value in request.args.items() if value and name not in ("since", "until")
        ]:
            return as_json({"error": f"There is no parameter {unknown[0]!r}; use since and until."}, 400)
        try:
            window = Window.parse(request.args.get("since"), request.args.get("until"), zone)
        except TweetpulseError as error:
            return as_json({"error": str(error)}, 400)
        with store.reading() as connection:
            return as_json(summary(connection, window))
