"""A Redis URL means what it says, or is refused."""

import pytest

import hopfield
from hopfield_storage.redis.checks import connect
from hopfield_storage.redis.url import read_url


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis+cluster://127.0.0.1:1/2", "only database 0"),
        ("redis+cluster://127.0.0.1:1?db=2", "only database 0"),
        ("redis://127.0.0.1/staging", "number of its one database"),
        ("redis://127.0.0.1/1/2", "number of its one database"),
        ("redis://127.0.0.1/-1", "number of its one database"),
        ("redis://127.0.0.1/1?db=2", "number of its one database"),
        ("redis+sentinel://127.0.0.1", "master's name"),
        ("redis+sentinel://127.0.0.1/main/2", r"\?db=2"),
        ("redis://127.0.0.1?database=2", "would be ignored"),
        ("redis://127.0.0.1?db=1&db=2", "repeated"),
        ("redis://127.0.0.1?ssl_ca_certs=ca.pem", "would be ignored"),
        ("redis://127.0.0.1?sentinel_password=secret", "would be ignored"),
        ("redis://127.0.0.1?decode_responses=true", "would be ignored"),
        ("redis://127.0.0.1?password=x&secret", "would be ignored"),
        ("redis://:secret@127.0.0.1?password=other", "twice"),
        ("redis://127.0.0.1?db=", "no value"),
        ("redis://127.0.0.1?protocol=3", "protocol 2"),
        ("redis://127.0.0.1?socket_timeout=0.5", "3 s or more"),
        ("redis://127.0.0.1:1,127.0.0.1:2", "malformed"),
        ("redis+ring://127.0.0.1", "malformed"),
        ("unix://relative/redis.sock", "malformed"),
        ("127.0.0.1:6379", "malformed"),
        ("redis://:secret", "malformed"),
        *(
            (f"{scheme}://{login}{mark}rest@127.0.0.1/0", "percent-encoded")
            for scheme in ("redis", "redis+cluster", "redis+sentinel")
            for login in ("secret", ":secret", "secret:123", ":x@secret")
            for mark in "/?#"
        ),
    ],
)
def test_what_would_be_ignored_or_misread_is_refused_without_quoting_it(url, cause):
    with pytest.raises(hopfield.InvalidArgument, match=cause) as refusal:
        read_url(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "addresses", "options"),
    [
        ("redis://me:a%2Fb@c@[::1]/3", [("::1", 6379)], {"username": "me", "password": "a/b@c", "db": 3}),
        ("redis+cluster://:a,b@one,two:7000/0", [("one", 6379), ("two", 7000)], {"password": "a,b"}),
        ("rediss+sentinel://one/main?db=2", [("one", 26379)], {"db": 2, "ssl": True}),
        ("unix:///run/a@b%20c.sock?db=1", [], {"unix_socket_path": "/run/a@b c.sock", "db": 1}),
    ],
)
def test_every_part_is_read(url, addresses, options):
    found = read_url(url)
    assert found.addresses == addresses
    assert {key: value for key, value in found.options.items() if value} == options


def test_databases_are_apart(rig):
    rig.sentinel()
    master = rig.nodes[0]
    for url in (f"{rig.url}?db=2", f"redis://127.0.0.1:{master.port}/3"):
        with connect(url) as redis:
            redis.set("key", "")
    assert set(master.redis.info("keyspace")) == {"db2", "db3"}
