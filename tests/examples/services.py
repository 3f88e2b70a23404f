"""Services for the examples to call: a real one, and ones whose answers are broken."""

import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from examples.drive_browser import serving
from examples.login import app as example
from keygait import Verifier
from keygait.service.app import create_app

API_KEY = "an-api-key-that-no-browser-may-see"
BROKEN_ANSWERS = {
    "cut off": b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"decision": "match"',
    "cut-off refusal": b'HTTP/1.1 503 Busy\r\nContent-Length: 99\r\n\r\n{"code"',
    "html": b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>",
    "a proxy's error": b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 7\r\n\r\n<html>\xe9",
    "null": b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nnull",
    "not http": b"hello\r\n",
    "nothing": b"",
}


@contextmanager
def real_service(monkeypatch, model, **options):
    with (
        Verifier("sqlite://", model, **options) as verifier,
        serving(create_app(verifier, API_KEY)) as url,
    ):
        monkeypatch.setattr(example, "KEYGAIT_SECONDS", 60)
        monkeypatch.setenv("KEYGAIT_URL", url)
        monkeypatch.setenv("KEYGAIT_API_KEY", API_KEY)
        yield verifier


@contextmanager
def broken_service(monkeypatch, answer, *, drip=False):
    """With `drip`, the answer goes on, a byte at a time, until the caller hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.wfile.write(answer)
            with suppress(OSError):
                while drip:
                    time.sleep(0.01)
                    self.wfile.write(b" ")

        do_POST = do_DELETE = respond

    with (
        socketserver.TCPServer(("127.0.0.1", 0), Handler) as server,
        monkeypatch.context() as patch,
    ):
        patch.setenv("KEYGAIT_URL", f"http://127.0.0.1:{server.server_address[1]}")
        patch.setenv("KEYGAIT_API_KEY", API_KEY)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield
        finally:
            server.shutdown()


def enrolled(verifier):
    """How many samples each text has, of the store's one person."""
    people = [verifier.person(person.name) for person in verifier.people()]
    return {each.fixed_text: each.samples for person in people for each in person.profiles}
