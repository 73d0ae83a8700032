import socket

import numpy as np
import pytest

import hopfield


@pytest.fixture(params=["blocking", "async"])
def connect(request, awaited):
    return hopfield.Client if request.param == "blocking" else awaited


def test_an_absent_server_is_named_with_the_mend(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{reserved.getsockname()[1]}"
        client = connect(target)
        for call in (lambda: client.store("any", [[1]]), lambda: client.patterns("any")):
            with pytest.raises(hopfield.Unavailable, match=f"{target}.*hopfield up"):
                call()
        client.close()


def test_a_refusal_in_the_middle_of_an_upload_keeps_its_type(connect, service):
    client, probes = connect(service.target), np.ones((60_000, 1024), bool)
    for _ in range(20):
        with pytest.raises(hopfield.NotFound):
            client.recall_batch("absent", probes)
        with pytest.raises(hopfield.NotFound):
            client.submit("absent", probes)
    client.close()


def test_a_closed_client_says_so(connect, service):
    client = connect(service.target)
    client.close()
    with pytest.raises(hopfield.HopfieldError, match="closed"):
        client.list_networks()


def test_a_proxy_in_the_environment_is_not_used(connect, service, name, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        client = connect(service.target.replace("127.0.0.1", "localhost"))
        assert client.store(name, [[1, 0]]).network.name == name
        client.close()


def test_a_token_with_a_line_break_is_refused_without_showing_it(connect, service):
    with pytest.raises(hopfield.InvalidArgument, match="line break") as refusal:
        connect(service.target, token="secret\n")
    assert "secret" not in str(refusal.value)
