"""Bluesky's Jetstream, as its documentation describes it. Every post is made up."""

import itertools
import json
import threading
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tweetpulse.instants import HOUR


class JetstreamServer:
    """Like the real one it is never quiet: an identity event fills each pause."""

    def __init__(self, clock):
        self.clock = clock
        self.connections, self.refusals = [], []
        self.closes_at_once = self.stalled = False
        self.socket = None
        self._events, self._numbers = [], itertools.count(1)
        self._turn, self._closed = threading.Lock(), threading.Event()
        self._server = serve(self._stream, "127.0.0.1", 0, process_request=self._admit, close_timeout=0.1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/subscribe"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def emit(self, kind, did="did:plc:ann", raw=None, **content):
        with self._turn:
            time_us = max(self.clock.now() * 1000, self._events[-1][0] + 1 if self._events else 0)
            event = {"did": did, "time_us": time_us, "kind": kind, kind: content}
            self._events.append((time_us, raw or json.dumps(event)))

    def post(self, text, did="did:plc:ann", rkey=None, operation="create", **record):
        rkey = rkey or f"3k{next(self._numbers)}"
        more = {"record": {"text": text, "createdAt": "1999", **record}} if operation != "delete" else {}
        self.emit("commit", did, operation=operation, collection="app.bsky.feed.post", rkey=rkey, **more)
        return rkey

    def close(self):
        self._closed.set()
        self._server.shutdown()

    def _admit(self, socket, request):
        self.connections.append(dict(parse_qsl(urlsplit(request.path).query)))
        now = self.clock.now()
        socket.cursor = max(int(self.connections[-1].get("cursor", now * 1000)), (now - 36 * HOUR) * 1000)
        return socket.respond(self.refusals.pop(0), "No") if self.refusals else None

    def _stream(self, socket):
        self.socket, sent, self.stalled = socket, 0, False
        with suppress(ConnectionClosed):
            while not (self.closes_at_once or self._closed.wait(0.02)):
                self.emit("identity")
                for time_us, frame in [] if self.stalled else self._events[sent:]:
                    sent += 1
                    if time_us >= socket.cursor:
                        socket.send(frame)
