"""A webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.taken += [] if self.server.failing else [message]
        self.send_response(500 if self.server.failing else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.taken, server.failing = [], False
        server.url = f"json://127.0.0.1:{server.server_port}/s3cret-path?overflow=upstream"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
