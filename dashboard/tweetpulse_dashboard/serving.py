"""Serving with Waitress."""

import socket
import threading

from flask import Flask
from waitress.server import create_server

from tweetpulse.errors import TweetpulseError


def serve(app: Flask, listener: socket.socket, stop: threading.Event, *, most_bytes: int) -> None:
    """Block until `stop`. Requests under way are dropped, and their transactions roll back."""
    server = create_server(
        app, sockets=[listener], threads=6, connection_limit=500, max_request_body_size=most_bytes
    )
    thread = threading.Thread(target=server.run, name="waitress", daemon=True)
    thread.start()
    while not stop.wait(0.5):
        if not thread.is_alive():
            raise TweetpulseError("The web server stopped; run the command again.")
