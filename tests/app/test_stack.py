"""`hopfield up` and `local()`."""

import signal
import subprocess

import psutil
import pytest

import hopfield
import hopfield_app
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import free_port
from hopfield_app.stack.stack import HOPFIELD
from tests.conftest import recovered
from tests.rig import eventually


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

    def start(port):
        command = [*HOPFIELD, "up", "--port", str(port), "--workers", "1", "--data-dir", tmp_path / "my data"]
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


def test_local_ignores_other_settings_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("HOPFIELD_TOKEN", "for another service")
    before = set(psutil.Process().children())
    with hopfield_app.local() as client, hopfield.Client(client.target) as other:
        client.store("net", [[1, 0]])
        assert other.recall("net", [1, 0]).label == "0"
        assert len(set(psutil.Process().children()) - before) == 4
    assert set(psutil.Process().children()) == before
