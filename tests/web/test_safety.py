"""Other sites, tokens, TLS and oversized requests."""

import http.client as plain_http
import ssl
import subprocess

import numpy as np
import pytest
import trustme

from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.stack import HOPFIELD
from hopfield_app.web import limits
from tests.rig import Rig, kill, peak_memory

from .conftest import BARS, http_client, ok, refusal


@pytest.fixture(scope="module")
def guarded():
    with Rig() as rig:
        yield rig.single().start("--token", "may-write", "--read-token", "may-read")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example:8051", "127.0.0.1@evil.example", ""]
)
def test_a_foreign_host_gets_nothing(http, bars, host):
    for path in ("/", "/openapi.json", bars):
        refusal(http.get(path, headers={"Host": host}), 403, "foreign_host")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(http, bars, headers):
    for method, path in [("GET", "/patterns"), ("POST", "/forget"), ("DELETE", ""), ("OPTIONS", "")]:
        answer = http.request(method, bars + path, headers=headers, content='{"labels": ["left"]}')
        refusal(answer, 403, "foreign_origin")
        assert not any(header.startswith("access-control") for header in answer.headers)
    assert ok(http.get(bars))["pattern_count"] == 2


def test_the_page_may_be_linked_to_but_runs_only_its_own_scripts(http, web):
    own = f"localhost:{web.port}"
    ok(http.get("/v1/networks", headers={"Host": own, "Origin": f"http://{own}"}))
    page = http.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert "<title>Hopfield</title>" in page.text
    policy = page.headers["content-security-policy"]
    assert all(
        part in policy for part in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
    )
    assert http.get("/page/scripts/main.js").headers["content-type"].startswith("text/javascript")
    assert http.get("/page/%2E%2E/guard.py").status_code == 404


def test_a_host_and_an_origin_can_be_allowed_under_tls(rig, service):
    authority, pem, trusting = trustme.CA(), rig.folder / "web.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(str(pem))
    authority.configure_trust(trusting)
    allowed = ["--allow-host", "memory.example", "--allow-origin", "https://app.example"]
    web = rig.web(*allowed, "--tls-cert", pem, "--tls-key", pem, target=service.target)
    with http_client(f"https://127.0.0.1:{web.port}", verify=trusting) as http:
        headers = {"Host": "Memory.example:443", "Origin": "https://app.example"}
        assert (
            http.get("/v1/networks", headers=headers).headers["access-control-allow-origin"]
            == headers["Origin"]
        )
        assert http.options(
            "/v1/solve", headers={**headers, "Access-Control-Request-Method": "POST"}
        ).is_success
        for origin in ("https://app.example.evil.example", web.url):
            refusal(http.get("/v1/networks", headers={"Origin": origin}), 403, "foreign_origin")


def test_tokens_are_passed_on_and_never_logged(guarded):
    web, path = guarded.web(), "/v1/networks/bars"
    with http_client(web.url) as http:
        ok(http.post(f"{path}/store", json={"patterns": BARS}, headers=bearer("may-write")))
        ok(http.post(f"{path}/recall", json={"probes": BARS[:1]}, headers=bearer("may-read")))
        missing = http.post(f"{path}/recall", json={"probes": BARS[:1]})
        assert "missing" in refusal(missing, 401, "unauthenticated")
        assert missing.headers["www-authenticate"] == "Bearer"
        assert "wrong" in refusal(http.get(path, headers=bearer("may-guess")), 401, "unauthenticated")
        refusal(http.get(path, params={"token": "may-write"}), 401, "unauthenticated")
        refusal(http.delete(path, headers=bearer("may-read")), 403, "read_only_token")
        for upload in (f"{path}/store", f"{path}/recall", "/v1/solve"):
            refusal(http.post(upload, files={"files": ("broken.png", b"")}), 401, "unauthenticated")
        ok(http.get("/healthz"))
    assert "may-" not in web.log.read_text() + guarded.servers[0].log.read_text()


def test_beyond_loopback_the_server_must_need_a_token(rig, service, guarded):
    # This spelling is not recognised as loopback, and yet opens no port to the network.
    everywhere = ["--host", "127.1"]
    command = [*HOPFIELD, "web", *everywhere, "--http-port", str(rig.new_port()), "--target", service.target]
    refused = subprocess.run(command, env=plain_environment(), capture_output=True, text=True)
    assert refused.returncode == 3
    assert "give the server a token" in refused.stderr

    with http_client(guarded.web(*everywhere).url) as http:
        ok(http.get("/v1/networks", headers=bearer("may-read")))

    # Nor is an open server let through if it comes up after the check at the start.
    server = rig.single().start(workers=0).servers[0]
    kill(server)
    with http_client(rig.web(*everywhere).url) as http:
        rig.restart(server)
        answer = http.get("/v1/networks", headers=bearer("anything"))
        assert "give the server a token" in refusal(answer, 503, "unavailable")


@pytest.mark.parametrize(
    ("media", "limit"),
    [("application/json", limits.JSON_BYTES), ("multipart/form-data; boundary=b", limits.UPLOAD_BYTES)],
    ids=["json", "upload"],
)
@pytest.mark.parametrize("announced", [True, False])
def test_an_oversized_body_is_refused_before_its_end(web, bars, media, limit, announced):
    connection = plain_http.HTTPConnection("127.0.0.1", web.port, timeout=60)
    size = {"Content-Length": str(limit.most + 1)} if announced else {"Transfer-Encoding": "chunked"}
    connection.request("POST", f"{bars}/store", headers={"Content-Type": media, **size})
    start = b'--b\r\nContent-Disposition: form-data; name="files"; filename="large.csv"\r\n\r\n'
    for chunk in [] if announced else [start, *[bytes(2**20)] * (limit.most // 2**20)]:
        connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
    answer = connection.getresponse()
    assert answer.status == 413
    assert f"past the limit of {limit.most:,}" in answer.read().decode()
    connection.close()


def test_a_bad_value_deep_in_a_large_body_takes_little_memory(service, bars):
    web, values = service.web(), b"1," * 100_000 + b'"x"'
    before = peak_memory(web.process.pid)
    with http_client(web.url) as http:
        answer = http.post(f"{bars}/recall", content=b'{"probes": %b}' % (b"[" * 150 + values + b"]" * 150))
    assert "valid number" in refusal(answer, 400, "invalid_argument")
    assert peak_memory(web.process.pid) - before < 100 * 2**20
    kill(web)


def test_an_oversized_answer_is_refused(http, service, bars, name):
    many = {"probes": BARS[:1] * (limits.PROBES.most + 1)}
    assert "probes" in refusal(http.post(f"{bars}/recall", json=many), 413, "limit_exceeded")
    service.client().store(f"{name}-wide", np.eye(40, 2**20, dtype=bool))
    for path in ("patterns", "weights"):
        assert "answer" in refusal(http.get(f"/v1/networks/{name}-wide/{path}"), 413, "limit_exceeded")
    service.client().delete(f"{name}-wide")
