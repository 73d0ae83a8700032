"""The image's scripts and the settings that containers meet. These need no container engine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

import hopfield
from hopfield_app.stack.processes import accepts
from hopfield_app.stack.redis_server import redis_server
from tests.rig import eventually, kill

SCRIPTS = Path(__file__).parents[2] / "docker"


@pytest.fixture
def script(tmp_path):
    """Runs a script of the image, with a `hopfield` that prints its environment. Returns that."""
    for folder in ("bin", "secrets"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bin/hopfield").symlink_to("/usr/bin/env")
    (tmp_path / "bin/python").symlink_to(sys.executable)

    def run(name, *arguments, **variables):
        env = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}", "HOPFIELD_TOKEN": "", "HOPFIELD_READ_TOKEN": ""}
        env |= {"SECRETS_DIR": tmp_path / "secrets", "NUMBA_CACHE_DIR": tmp_path} | variables
        output = subprocess.check_output(["sh", SCRIPTS / name, *arguments], env=env, text=True)
        return dict(line.split("=", 1) for line in output.splitlines())

    return run


def test_redis_gets_a_password_that_lasts(script, rig, tmp_path):
    script("secrets")
    url = script("entrypoint")["HOPFIELD_REDIS_URL"]
    script("secrets")
    port = rig.new_port()
    settings = ["--bind", "127.0.0.1", "--port", str(port), "--dir", rig.folder]
    rig.spawn([redis_server(), tmp_path / "secrets/redis.conf", *settings])
    eventually(lambda: accepts(("127.0.0.1", port)))

    rig.url = f"redis://127.0.0.1:{port}"
    with pytest.raises(hopfield.Unauthenticated):
        rig.storage()
    rig.url = url.replace("@redis:6379", f"@127.0.0.1:{port}")
    assert rig.storage().ping()

    (tmp_path / "other").mkdir()
    script("secrets", SECRETS_DIR=tmp_path / "other")
    assert script("entrypoint", SECRETS_DIR=tmp_path / "other")["HOPFIELD_REDIS_URL"] != url


def test_tokens_outlast_a_shell_that_lacks_them(script):
    def start(**variables):
        script("secrets", **variables)
        env = script("entrypoint", **variables)
        return env["HOPFIELD_TOKEN"], env["HOPFIELD_READ_TOKEN"]

    odd = "-n a\\n $(b) 'c\" *"
    assert start() == ("", "")
    assert start(HOPFIELD_TOKEN=odd) == start() == (odd, "")
    assert start(HOPFIELD_READ_TOKEN="reads") == (odd, "reads")
    assert start(HOPFIELD_TOKEN="new") == start() == ("new", "reads")
    script("secrets", "forget-tokens")
    assert start() == ("", "")


def test_the_heartbeat_follows_health_under_tls_and_kubernetes_variables_do_no_harm(rig):
    pem, heartbeat = rig.folder / "server.pem", rig.folder / "heartbeat"
    trustme.CA().issue_cert("elsewhere.example").private_key_and_cert_chain_pem.write_to_path(str(pem))
    options = ["--port", rig.new_port(), "--tls-cert", pem, "--tls-key", pem, "--heartbeat-file", heartbeat]
    server = rig.single().run("server", *options, HOPFIELD_METRICS_PORT="tcp://127.0.0.1:1")
    eventually(lambda: heartbeat.exists() or not server.running, 200)
    assert server.running

    kill(rig.nodes[0])
    eventually(lambda: "Redis is unfit" in server.log.read_text())
    heartbeat.unlink()
    with pytest.raises(AssertionError):
        eventually(heartbeat.exists, 1.5)
    rig.nodes[0].start()
    eventually(heartbeat.exists)

    # With no --port, it gets as far as the certificate, which is checked after the options are read.
    server = rig.run(
        "server", "--tls-cert", "absent", "--tls-key", "absent", HOPFIELD_PORT="tcp://127.0.0.1:1"
    )
    server.process.wait()
    assert "cannot load absent" in server.last_words()
