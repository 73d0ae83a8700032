"""`hopfield up` and `local()`."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
import trustme

import hopfield
import hopfield_app
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import free_port, listener
from hopfield_app.stack.stack import HOPFIELD
from tests.conftest import recovered
from tests.rig import eventually
from tests.samples import signs


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(map(gone, processes)))


@pytest.fixture
def up(tmp_path):
    started = []

    def start(port, *options, prefix=(), workers=("--workers", "1")):
        command = [*prefix, *HOPFIELD, "up", "--port", str(port), *workers, *options]
        command += ["--data-dir", tmp_path / "my data"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=plain_environment(), text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_up_keeps_its_data_through_kills_and_ctrl_c_stops_it_all(up):
    port = free_port()
    first = up(port)
    assert "Ready" in first.stdout.readline()
    assert "another stack is using" in up(free_port()).communicate()[1]
    assert "cannot listen" in up(port).communicate()[1]
    with hopfield.Client(f"127.0.0.1:{port}") as client:
        client.store("kept", [[1, 0, 1]], labels=["a"])
        for child in psutil.Process(first.pid).children():
            if child.name() != "sh":
                child.kill()
        assert recovered(client, "kept", [1, 0, 1]).label == "a"

        client.store("kept", [[0, 1, 1]], labels=["b"])
        children = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        assert all_gone(children)

        second = up(port)
        assert "Ready" in second.stdout.readline()
        assert client.patterns("kept").labels == ["a", "b"]
    children = psutil.Process(second.pid).children(recursive=True)
    second.send_signal(signal.SIGINT)
    assert "Traceback" not in second.communicate()[1]
    assert second.returncode == 0
    assert all_gone(children)


def test_up_has_a_worker_for_each_core_that_it_may_use_and_passes_its_options_on(up):
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    process = up(free_port(), "--cache-mib", "77", "--log-level", "error", prefix=one_core, workers=())
    assert "Workers: 1." in process.stdout.readline()
    [worker] = [child for child in psutil.Process(process.pid).children() if "worker" in child.cmdline()]
    assert worker.environ().items() >= {("HOPFIELD_CACHE_MIB", "77"), ("HOPFIELD_LOG_LEVEL", "error")}


def test_up_serves_the_page_under_the_servers_tokens_and_tls_even_if_its_port_is_taken(up, tmp_path):
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("elsewhere.example").private_key_and_cert_chain_pem.write_to_path(str(pem))
    options = ["--token", "secret", "--tls-cert", pem, "--tls-key", pem, "--allow-host", "memory.example"]
    with contextlib.ExitStack() as held:
        # If this fails, something else has taken the port, which does as well.
        with contextlib.suppress(OSError):
            held.enter_context(listener("127.0.0.1", 8051))
        process = up(free_port(), *options)
        assert "Ready" in process.stdout.readline()
        assert "cannot listen on 127.0.0.1:8051" in up(free_port(), "--http-port", "8051").communicate()[1]
    with httpx.Client(base_url=process.stdout.readline().split()[-1], trust_env=False) as http:
        assert "<title>Hopfield" in http.get("/", headers={"Host": "memory.example"}).text
        assert http.get("/v1/networks").status_code == 401
        assert http.get("/v1/networks", headers={"Authorization": "Bearer secret"}).json() == {"networks": []}


def says(process, text):
    """Reads standard error up to a line that has `text`."""
    return any(text in line for line in iter(process.stderr.readline, ""))


def test_up_refuses_new_data_while_its_disk_has_room_to_recall_and_delete(up, tmp_path, rng):
    # A mount namespace gives the stack a small disk of its own, which the test reaches through /proc.
    mount = 'mount -t tmpfs -o size=64m disk "$0" && exec "$@"'
    port = free_port()
    process = up(port, prefix=["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path])
    assert "Ready" in process.stdout.readline()
    disk = Path(f"/proc/{process.pid}/root{tmp_path}")

    def stores(name, patterns):
        try:
            return client.store(name, patterns)
        except hopfield.LimitExceeded as error:
            assert "free some of the disk" in str(error)  # noqa: PT017
            return None

    with hopfield.Client(f"127.0.0.1:{port}") as client:
        patterns = signs(rng, 8, 2**20)
        with pytest.raises(hopfield.LimitExceeded, match="Redis is full"):
            client.set_weights("larger than the disk", np.zeros((3000, 3000)))
        eventually(lambda: stores("small", [[1, 0]]))
        for number in range(8):
            eventually(lambda number=number: stores(f"big {number}", patterns))
        count = next(number for number in range(8, 64) if not stores(f"big {number}", patterns))
        # Each recall is appended to Redis's file. Together these are more than the disk holds.
        for number in range(300):
            assert client.recall("big 0", patterns[number % 8]).label == str(number % 8)
            # This disk's margin is a sixteenth of a real one's, so it is written to more slowly too.
            time.sleep(0.02)

        eventually(lambda: shutil.disk_usage(disk).free > 12 * 2**20)
        (disk / "someone else's").write_bytes(bytes(shutil.disk_usage(disk).free - 4 * 2**20))
        assert says(process, "the disk is nearly full")
        # That line may be from an earlier moment, and the disk is looked at only now and then.
        eventually(lambda: not stores(f"tiny {uuid.uuid4().hex}", [[1, 1]]))
        assert not stores("small", [[1, 1]])
        assert client.recall("small", [1, 0]).label == "0"
        for number in range(count):
            client.delete(f"big {number}")
        eventually(lambda: stores("small", [[1, 1]]))
    process.terminate()
    assert "Redis stopped" not in process.communicate()[1]


def test_up_shows_why_redis_died_and_clears_its_abandoned_rewrites(up, tmp_path):
    abandoned = tmp_path / "my data" / "temp-rewriteaof-123.aof"
    abandoned.parent.mkdir()
    abandoned.touch()
    process = up(free_port())
    assert "Ready" in process.stdout.readline()
    assert not abandoned.exists()

    abandoned.touch()
    [redis] = [child for child in psutil.Process(process.pid).children() if "-server" in child.name()]
    redis.terminate()
    assert says(process, "Redis stopped, with ")
    assert says(process, "bye bye")
    eventually(lambda: not abandoned.exists())


def test_local_ignores_other_settings_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("HOPFIELD_TOKEN", "for another service")
    before = set(psutil.Process().children())
    with hopfield_app.local() as client, hopfield.Client(client.target) as other:
        client.store("net", [[1, 0]])
        assert other.recall("net", [1, 0]).label == "0"
        assert len(set(psutil.Process().children()) - before) == 4
    assert set(psutil.Process().children()) == before
