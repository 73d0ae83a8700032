"""A TCP proxy on loopback: one address in front of a Redis that may be replaced."""

import contextlib
import socket
import socketserver
import threading


class Proxy(socketserver.ThreadingTCPServer):
    """New connections go to the port `upstream`. `rewrite` may change what comes back from it."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream, rewrite=lambda data: data):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.rewrite = upstream, rewrite
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.upstream)) as far,
        ):
            for end in (self.request, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=_copy, args=(far, self.request, self.server.rewrite), daemon=True)
            back.start()
            _copy(self.request, far, lambda data: data)
            back.join()


def _copy(source, sink, rewrite):
    with contextlib.suppress(OSError):
        while data := source.recv(2**18):
            sink.sendall(rewrite(data))
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
