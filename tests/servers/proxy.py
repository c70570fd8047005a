"""A proxy that counts requests and bytes, and adds latency and faults."""

import http.client
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from .process import HOST

CHUNK = 256 << 10


@dataclass
class Request:
    number: int
    method: str
    path: str
    headers: Message

    @property
    def range(self):
        """The bytes asked for."""
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        return range(int(first), int(last) + 1)


@dataclass
class Reply:
    """Answers in the server's place."""

    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""


@dataclass
class Drop:
    """Closes the connection after this many bytes of the body; by default, without a reply."""

    after: int | None = None


@dataclass
class Stall:
    """Goes silent after this many bytes of the body; by default, before the reply."""

    after: int | None = None


@dataclass
class Rewrite:
    """Replaces headers of the request and of the reply. None removes one."""

    request: dict = field(default_factory=dict)
    reply: dict = field(default_factory=dict)


class Proxy(ThreadingHTTPServer):
    """Passes requests on to `upstream`, each `latency` seconds late.

    `fault(request)` may give one of the classes above, and runs on the request's own thread.
    """

    request_queue_size = 128

    def __init__(self, upstream=None, latency=0.0, fault=lambda request: None):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.upstream = upstream
        self.latency = latency
        self.fault = fault
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.reset()

    def reset(self):
        """Zeroes the counters."""
        self.requests = []
        self.bytes_sent = 0
        self.connections = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        # Clients are free to abandon a reply.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        with self.server.lock:
            self.server.connections += 1

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        proxy = self.server
        if proxy.closing.is_set():
            return self.hang_up(None)
        with proxy.lock:
            request = Request(len(proxy.requests), self.command, self.path, self.headers)
            proxy.requests.append(request)
        time.sleep(proxy.latency)
        fault = proxy.fault(request)
        if isinstance(fault, Reply):
            self.begin(fault.status, {**fault.headers, "Content-Length": len(fault.body)})
            self.wfile.write(fault.body)
        elif isinstance(fault, Drop | Stall) and fault.after is None:
            self.hang_up(fault)
        else:
            self.relay(fault)

    do_HEAD = do_PUT = do_GET

    def relay(self, fault):
        rewrite = fault if isinstance(fault, Rewrite) else Rewrite()
        allowed = fault.after if isinstance(fault, Drop | Stall) else sys.maxsize
        upstream = http.client.HTTPConnection(urlsplit(self.server.upstream).netloc)
        try:
            upstream.request(self.command, self.path, None, merge(self.headers, rewrite.request))
            reply = upstream.getresponse()
            headers = merge(reply.headers, {"Connection": None, **rewrite.reply})
            self.begin(reply.status, headers)
            self.close_connection |= "content-length" not in headers
            while chunk := reply.read(CHUNK):
                with self.server.lock:
                    self.server.bytes_sent += min(len(chunk), allowed)
                self.wfile.write(chunk[:allowed])
                if len(chunk) > allowed:
                    return self.hang_up(fault)
                allowed -= len(chunk)
        finally:
            upstream.close()

    def begin(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def hang_up(self, fault):
        if isinstance(fault, Stall):
            self.server.closing.wait()
        self.close_connection = True


def merge(headers, changes):
    merged = {name.lower(): value for name, value in (*headers.items(), *changes.items())}
    return {name: value for name, value in merged.items() if value is not None}
