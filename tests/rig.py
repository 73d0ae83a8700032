"""Real Redis servers, Hopfield servers and workers on loopback, which tests may kill and pause."""

import contextlib
import functools
import json
import random
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import grpc
import redis
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import hopfield
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup, accepts, free_port
from hopfield_app.stack.redis_server import DURABLE, redis_server
from hopfield_app.stack.stack import HOPFIELD, wait_until
from hopfield_storage.redis.checks import connect
from tests.proxy import Proxy

PROMPT_REPLICAS = ("--repl-diskless-sync-delay", "0")
# For nodes that are watched: a slow disk sync would look like a dead master, and start a failover.
UNSYNCED = ("--appendfsync", "no")


def eventually(check, seconds=20):
    """Polls until `check` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"not true within {seconds} s"
        time.sleep(0.02)
    return found


# Below the ports that the kernel gives to outgoing connections, one of which could otherwise take a
# child's port before it starts, or while it is down.
PORTS = range(10_000, 32_000)


def _reserve_port(reservations):
    """A free port that no other child has been promised, by this process or by another run of the tests.

    The promise lasts until the ExitStack `reservations` is closed.
    """
    while True:
        port, reservation = random.SystemRandom().choice(PORTS), socket.socket(socket.AF_UNIX)
        try:
            # An abstract socket's name is a lock that every process can see.
            reservation.bind(f"\0hopfield-test-port-{port}")
            free_port(port=port)
        except OSError:
            reservation.close()
        else:
            reservations.enter_context(reservation)
            return port


def peak_memory(pid):
    """The most bytes that a process has had resident. Linux only."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(kibibytes)


def kill(child):
    child.process.kill()
    child.process.wait()


@contextlib.contextmanager
def paused(child):
    child.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        child.process.send_signal(signal.SIGCONT)


def replication(node):
    return node.redis.info("replication")


def is_master(node):
    return replication(node)["role"] == "master"


def caught_up(master, replica):
    """Whether the master counts its replicas as online, and this one has all that the master had."""
    ahead, behind = replication(master), replication(replica)
    return (
        behind.get("master_link_status") == "up"
        and behind["master_replid"] == ahead["master_replid"]
        and behind["master_repl_offset"] >= ahead["master_repl_offset"]
        and all(ahead[f"slave{n}"]["state"] == "online" for n in range(ahead["connected_slaves"]))
    )


def serving(rig, service=""):
    """What the first server's health check says."""
    request = health_pb2.HealthCheckRequest(service=service)
    with rig.channel() as channel:
        status = health_pb2_grpc.HealthStub(channel).Check(request).status
    return status == health_pb2.HealthCheckResponse.SERVING


def events(child):
    """The JSON objects in a child's log."""
    return [json.loads(line) for line in child.log.read_text().splitlines() if line.startswith("{")]


def metrics(server):
    """Samples by name, as in `name{label=value}`."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{server.metrics_port}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    return {
        sample.name
        + "".join(f"{{{key}={value}}}" for key, value in sorted(sample.labels.items())): sample.value
        for family in families
        for sample in family.samples
    }


@functools.cache
def _compile_kernels():
    """Workers would otherwise compile behind the first tests, and slow them."""
    subprocess.run([sys.executable, "-c", "import hopfield_core; hopfield_core.warm_up()"], check=True)


class Rig(ProcessGroup):
    """Set up Redis first, with `single`, `cluster`, `sentinel` or `one_address`; then `start` the service."""

    def __init__(self):
        super().__init__()
        _compile_kernels()
        self.nodes, self.servers, self.workers = [], [], []
        self.url = ""
        self._clients, self._reservations = contextlib.ExitStack(), contextlib.ExitStack()

    def new_port(self):
        return _reserve_port(self._reservations)

    def node(self, *options, config="", sentinel=False):
        """Redis saves a change of role in its `config` file, so the role outlasts a restart."""
        port = self.new_port()
        folder = self.folder / f"redis-{port}"
        folder.mkdir()
        (folder / "redis.conf").write_text(config)
        command = [redis_server(), str(folder / "redis.conf")]
        command += ["--sentinel"] if sentinel else [*DURABLE, *PROMPT_REPLICAS, *options]
        child = self.spawn([*command, "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)])
        if not sentinel:
            self.nodes.append(child)
        wait_until(lambda: accepts(("127.0.0.1", port)), [child])
        child.port, child.folder = port, folder
        child.redis = self._clients.enter_context(redis.Redis("127.0.0.1", port, protocol=2))
        return child

    def single(self, *options):
        self.url = f"redis://127.0.0.1:{self.node(*options).port}"
        return self

    def replica(self, master, *options):
        child = self.node(*options, config=f"replicaof 127.0.0.1 {master.port}\n")
        eventually(lambda: caught_up(master, child))
        return child

    def cluster(self, *options, replicas=False):
        """Three masters, and then with `replicas` one replica of each."""
        buses = [self.new_port() for _ in range(6 if replicas else 3)]
        nodes = [self.node("--cluster-enabled", "yes", "--cluster-port", str(bus), *options) for bus in buses]
        for index, node in enumerate(nodes):
            if index < 3:
                slots = 16384 * index // 3, 16384 * (index + 1) // 3 - 1
                node.redis.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            node.redis.execute_command("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for node in nodes[1:]:
            nodes[0].redis.execute_command(
                "CLUSTER", "MEET", "127.0.0.1", node.port, buses[nodes.index(node)]
            )
        for node in nodes:
            eventually(lambda node=node: b"state:ok" in node.redis.execute_command("CLUSTER", "INFO"))
        for master, replica in zip(nodes, nodes[3:], strict=False):
            master_id = master.redis.execute_command("CLUSTER", "MYID")
            replica.redis.execute_command("CLUSTER", "REPLICATE", master_id)
        if replicas:
            eventually(self.cluster_is_whole)
        self.url = "redis+cluster://" + ",".join(f"127.0.0.1:{node.port}" for node in nodes)
        return self

    def cluster_is_whole(self):
        """Whether each master has a replica that is up to date, and every node knows that."""
        views = [node.redis.execute_command("CLUSTER", "NODES") for node in self.nodes]
        pairs = [(master, self.replica_of(master)) for master in self.nodes if is_master(master)]
        agreed = all(view.count(b"slave") == 3 and b"fail" not in view for view in views)
        return agreed and all(replica and caught_up(master, replica) for master, replica in pairs)

    def replica_of(self, master):
        followers = (node for node in self.nodes if replication(node).get("master_port") == master.port)
        return next(followers, None)

    def sentinel(self, *options):
        """A master, its replica and one Sentinel, which is `watcher`."""
        self.replica(self.node(*UNSYNCED, *options), *UNSYNCED, *options)
        config = (
            f"sentinel monitor main 127.0.0.1 {self.nodes[0].port} 1\n"
            "sentinel down-after-milliseconds main 2000\n"
            "sentinel failover-timeout main 5000\n"
        )
        self.watcher = self.node(config=config, sentinel=True)
        # At its usual pace, Sentinel takes 20 s to make a former master a replica.
        self.watcher.redis.execute_command("SENTINEL", "DEBUG", "info-period", 500, "publish-period", 500)
        eventually(self.sentinel_sees_replica)
        self.url = f"redis+sentinel://127.0.0.1:{self.watcher.port}/main"
        return self

    def sentinel_sees_replica(self):
        replicas = self.watcher.redis.sentinel_slaves("main")
        return any(each["flags"] == "slave" and each["master-link-status"] == "ok" for each in replicas)

    def one_address(self, *options):
        """A master and its replica behind `proxy`, which stands for a DNS name or a Kubernetes Service."""
        self.replica(self.node(*options), *options)
        self.proxy = self._clients.enter_context(Proxy(self.nodes[0].port))
        self.url = f"redis://127.0.0.1:{self.proxy.port}"
        return self

    def promote(self, replica):
        """Makes a replica the master behind the one address. Open connections stay where they are."""
        replica.redis.replicaof("NO", "ONE")
        replica.redis.config_rewrite()
        self.proxy.upstream = replica.port

    def fail_over(self):
        """Kills Sentinel's master, and waits until its replica has taken over."""
        master, replica = self.nodes
        kill(master)
        self.nodes.remove(master)
        eventually(lambda: is_master(replica), 60)

    def start(self, *server_options, servers=1, workers=1, worker_options=()):
        new = [self.server(*server_options) for _ in range(servers)]
        new += [self.worker(*worker_options) for _ in range(workers)]
        self.wait_for(*new)
        return self

    def run(self, *arguments, **environment):
        env = plain_environment() | {"HOPFIELD_REDIS_URL": self.url} | environment
        return self.spawn([*HOPFIELD, *map(str, arguments)], env=env)

    def server(self, *options):
        port, metrics_port = self.new_port(), self.new_port()
        child = self.run("server", "--port", port, "--metrics-port", metrics_port, *options)
        child.target, child.metrics_port, child.starts = f"127.0.0.1:{port}", metrics_port, 1
        self.servers.append(child)
        return child

    def worker(self, *options):
        child = self.run("worker", *options)
        child.starts = 1
        self.workers.append(child)
        return child

    def web(self, *options, target=None):
        """Starts `hopfield web`, and waits until it listens."""
        port = self.new_port()
        child = self.run("web", "--http-port", port, "--target", target or self.target, *options)
        child.port, child.url, child.starts = port, f"http://127.0.0.1:{port}", 1
        self.wait_for(child)
        return child

    def restart(self, child):
        """Starts a server or worker again, and waits until it is ready."""
        child.starts += 1
        child.start()
        self.wait_for(child)

    def wait_for(self, *children):
        def ready(child):
            log = child.log.read_bytes()
            return log.count(b'"event": "listening"') + log.count(b'"event": "ready"') >= child.starts

        wait_until(lambda: all(map(ready, children)), children)

    @property
    def target(self):
        return self.servers[0].target

    def client(self, server=0, **options):
        return self._clients.enter_context(hopfield.Client(self.servers[server].target, **options))

    def channel(self, server=0):
        """A channel with gRPC's default limits."""
        channel = grpc.insecure_channel(self.servers[server].target, [("grpc.enable_http_proxy", 0)])
        return self._clients.enter_context(channel)

    def storage(self):
        """A Redis client like the service's own."""
        return self._clients.enter_context(connect(self.url))

    def keys(self, pattern="*"):
        return sorted(key.decode() for node in self.nodes for key in node.redis.scan_iter(pattern))

    def __exit__(self, kind, *_):
        if kind:
            for child in self._children:
                print(*child.log.read_text().splitlines()[-10:], sep="\n")
        self.close()

    def close(self):
        self._clients.close()
        super().close()
        self._reservations.close()
