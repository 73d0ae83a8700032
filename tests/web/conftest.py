import httpx
import pytest

BARS = [[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]


def http_client(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=120, **options)


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refusal(response, status, kind):
    """The message of a failure of this status and kind."""
    assert (response.status_code, response.json().get("error")) == (status, kind), response.text
    return response.json()["message"]


@pytest.fixture(scope="session")
def http(web):
    with http_client(web.url) as client:
        yield client


@pytest.fixture
def bars(http, name):
    """The path of a network of two patterns."""
    ok(http.post(f"/v1/networks/{name}/store", json={"patterns": BARS, "labels": ["left", "comb"]}))
    return f"/v1/networks/{name}"
