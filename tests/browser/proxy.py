"""A small reverse proxy on loopback, which tells the app that every visitor is local."""

import re
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

_REQUEST_LINE = re.compile(rb"^[A-Z]+ /\S* HTTP/1\.1\r\n")
_CLAIMS = b"X-Forwarded-For: 127.0.0.1\r\nX-Real-IP: 127.0.0.1\r\nX-Forwarded-Host: localhost\r\n"


@contextmanager
def proxying(upstream_port):
    """Yields the port that it listens on."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", upstream_port)) as upstream:
                Thread(target=_copy, args=(upstream, self.request), daemon=True).start()
                _copy(self.request, upstream)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


def _copy(source, sink):
    with suppress(OSError):
        while chunk := source.recv(2**16):
            sink.sendall(_REQUEST_LINE.sub(lambda line: line[0] + _CLAIMS, chunk))
        sink.shutdown(socket.SHUT_WR)
