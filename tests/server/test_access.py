"""Tokens, TLS, and secrets."""

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

import hopfield
from hopfield.wire.service import METHODS
from hopfield_app.stack.processes import free_port
from tests.rig import Rig, events, eventually, kill

TOKEN, READ_TOKEN, PASSWORD = "write-secret", "read-secret", "redis-secret"
WRITING = {"Store", "Forget", "Retrain", "SetWeights", "DeleteNetwork", "ListJobs"}
PATHS = {name: f"/{method.containing_service.full_name}/{name}" for name, method in METHODS.items()}
PATHS["reflection"] = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@pytest.fixture(scope="module")
def guarded():
    """A server with tokens and TLS, on a Redis with a password and TLS."""
    with Rig() as rig:
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        rig.ca, cert, key = (str(rig.folder / name) for name in ("ca.pem", "cert.pem", "key.pem"))
        authority.cert_pem.write_to_path(rig.ca)
        issued.cert_chain_pems[0].write_to_path(cert)
        issued.private_key_pem.write_to_path(key)
        port = free_port()
        tls = [
            "--tls-port",
            str(port),
            "--tls-cert-file",
            cert,
            "--tls-key-file",
            key,
            "--tls-auth-clients",
            "no",
        ]
        rig.node("--requirepass", PASSWORD, *tls)
        rig.url = f"rediss://:{PASSWORD}@127.0.0.1:{port}?ssl_ca_certs={rig.ca}"
        rig.start("--token", TOKEN, "--read-token", READ_TOKEN, "--tls-cert", cert, "--tls-key", key)
        credentials = grpc.ssl_channel_credentials(authority.cert_pem.bytes())
        with grpc.secure_channel(rig.target, credentials, [("grpc.enable_http_proxy", 0)]) as rig.secure:
            yield rig


def code_of(channel, path, header):
    call = channel.stream_stream(path)(iter([b""]), metadata=[("authorization", header)] if header else None)
    try:
        list(call)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


@pytest.mark.parametrize("rpc", PATHS)
def test_every_rpc_checks_the_token(guarded, rpc):
    def code(header):
        return code_of(guarded.secure, PATHS[rpc], header)

    for header in (None, "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", TOKEN, f"Basic {TOKEN}"):
        assert code(header) == "UNAUTHENTICATED"
    allowed = code(f"Bearer {TOKEN}")
    assert allowed in ("OK", "INVALID_ARGUMENT")
    assert code(f"Bearer {READ_TOKEN}") == ("PERMISSION_DENIED" if rpc in WRITING else allowed)


def test_health_needs_no_token(guarded):
    status = health_pb2_grpc.HealthStub(guarded.secure).Check(health_pb2.HealthCheckRequest()).status
    assert status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize("kind", ["blocking", "async"])
def test_clients_use_tokens_and_tls(guarded, awaited, name, kind):
    def connect(**options):
        return guarded.client(**options) if kind == "blocking" else awaited(guarded.target, **options)

    connect(token=TOKEN, tls=guarded.ca).store(name, [[1, 0, 1]])
    reader = connect(token=READ_TOKEN, tls=guarded.ca)
    assert reader.recall(name, [1, 0, 1]).label == "0"
    with pytest.raises(hopfield.Unauthenticated, match="read-only"):
        reader.store(name, [[1, 1, 1]])
    with pytest.raises(hopfield.Unauthenticated, match="missing"):
        connect(tls=guarded.ca).describe(name)
    for tls in (False, True):
        with pytest.raises(hopfield.Unavailable, match="TLS"):
            connect(token=TOKEN, tls=tls).describe(name)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--host", "0.0.0.0"], "--allow-anonymous"),
        (["--tls-cert", "cert.pem"], "--tls-key"),
        (["--tls-cert", "absent.pem", "--tls-key", "absent.pem"], "cannot load absent.pem"),
        (["--redis-url", "redis://:a/secret@127.0.0.1"], "URL is malformed"),
    ],
)
def test_unsafe_or_broken_settings_stop_the_server(guarded, arguments, cause):
    child = guarded.run("server", "--port", free_port(), *arguments)
    assert child.process.wait() != 0
    assert cause in child.last_words()
    assert "secret" not in child.log.read_text()


def test_a_port_is_never_shared(guarded):
    child = guarded.run("server", "--port", guarded.target.rpartition(":")[2])
    assert child.process.wait() != 0
    assert "cannot listen" in child.last_words()


def test_no_secret_reaches_a_log_or_an_error(guarded):
    intruder = guarded.run("worker", HOPFIELD_REDIS_URL=guarded.url.replace(PASSWORD, "wrong-secret"))
    assert intruder.process.wait() != 0
    assert "refused the user or password" in intruder.last_words()
    with pytest.raises(hopfield.Unauthenticated) as refused:
        guarded.client(token="wrong-secret", tls=guarded.ca).list_networks()

    kill(guarded.nodes[0])
    with pytest.raises(hopfield.Unavailable) as failed:
        guarded.client(token=TOKEN, tls=guarded.ca).list_networks()
    eventually(lambda: any(each["level"] == "error" for each in events(guarded.workers[0])))
    guarded.nodes[0].start()

    logs = [child.log.read_text() for child in (intruder, *guarded.servers, *guarded.workers)]
    assert "secret" not in "".join([*logs, str(refused.value), str(failed.value)])
