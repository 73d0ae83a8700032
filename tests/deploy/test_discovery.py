"""A client follows its target's name as servers are added and replaced."""

import contextlib
import socket
import socketserver
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import hopfield
from tests.rig import events, eventually, kill
from tests.samples import restless


class Answer(socketserver.BaseRequestHandler):
    """Answers any DNS question for IPv4 addresses with the server's `hosts`, and others with none."""

    def handle(self):
        query, listener = self.request
        end = query.index(0, 12) + 5
        hosts = self.server.hosts if query[end - 4 : end - 2] == b"\0\1" else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0)
        records = [struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host) for host in hosts]
        listener.sendto(b"".join([header, query[12:end], *records]), self.client_address)


@contextlib.contextmanager
def name_server(*hosts):
    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as dns:
        dns.hosts = list(hosts)
        threading.Thread(target=dns.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield dns
        finally:
            dns.shutdown()


def test_a_client_finds_added_and_replaced_servers(rig):
    port = rig.new_port()
    rig.single()
    servers = {}
    for host, seconds in [("127.0.0.1", 1), ("127.0.0.2", 1000), ("127.0.0.3", 1000), ("127.0.0.4", 1000)]:
        servers[host] = rig.run("server", "--host", host, "--port", port, "--connection-seconds", seconds)
        servers[host].starts = 1
    rig.wait_for(*servers.values(), rig.worker())

    def is_served_by(host):
        client.store("net", [[1, 0]])
        return any(each["event"] == "network changed" for each in events(servers[host]))

    with (
        name_server("127.0.0.1") as dns,
        hopfield.Client(f"dns://127.0.0.1:{dns.server_address[1]}/hopfield.test.:{port}") as client,
        ThreadPoolExecutor() as threads,
    ):
        # This call outlasts its connection's age, and goes on.
        probe = restless(client, "restless")
        long_call = threads.submit(client.recall, "restless", probe, update="random", max_iterations=300_000)
        assert is_served_by("127.0.0.1")
        dns.hosts = ["127.0.0.1", "127.0.0.2"]
        eventually(lambda: is_served_by("127.0.0.2"))
        assert long_call.result().iterations == 300_000

        for new in ("127.0.0.3", "127.0.0.4"):
            old, dns.hosts = dns.hosts, [new]
            for host in old:
                kill(servers[host])
            # One call's own retries are enough.
            assert is_served_by(new)
