"""Reads a Redis URL, and refuses any part of it that would be ignored or misread.

No message here quotes the URL: in a malformed one, any part may be a piece of the password.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from redis.connection import parse_url

from hopfield.wire import InvalidArgument

SCHEMES = {"redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster"}
OPTIONS = {"db", "username", "password", "client_name", "protocol", "max_connections"}
OPTIONS |= {"socket_timeout", "socket_connect_timeout", "health_check_interval"}
TCP_OPTIONS = {"socket_keepalive"}
FILE_OPTIONS = {"ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile"}
TLS_OPTIONS = FILE_OPTIONS | {"ssl_ca_data", "ssl_password", "ssl_cert_reqs", "ssl_check_hostname"}
TLS_OPTIONS |= {"ssl_min_version", "ssl_ciphers"}
SENTINEL_OPTIONS = {"sentinel_username", "sentinel_password"}
# Some commands block for up to two seconds on purpose.
SHORTEST_SOCKET_TIMEOUT = 3


@dataclass(frozen=True)
class RedisUrl:
    topology: str
    """`sentinel`, `cluster`, or empty for one address."""
    addresses: list[tuple[str, int]]
    """Empty for a Unix socket."""
    master_name: str
    options: dict[str, Any] = field(repr=False)
    """Keyword arguments for redis-py's clients."""


def read_url(url: str) -> RedisUrl:
    try:
        return _read(url)
    except InvalidArgument:
        raise
    except ValueError:
        raise InvalidArgument(
            "the Redis URL is malformed: write it as redis://[:PASSWORD@]HOST:PORT, rediss://..., "
            "unix:///PATH, redis+cluster://HOST:PORT,HOST:PORT or "
            "redis+sentinel://HOST:PORT,HOST:PORT/MASTER, with the password percent-encoded"
        ) from None


def _read(url: str) -> RedisUrl:
    parts = urlsplit(url)
    scheme, _, topology = parts.scheme.partition("+")
    login, at, hosts = parts.netloc.rpartition("@")
    # A raw / ? or # in a password ends the address early, and the password's start reads as the host.
    cut_short = "#" in url or (scheme != "unix" and "@" in parts.path + parts.query)
    if parts.scheme not in SCHEMES or cut_short or ("," in hosts and not topology):
        raise ValueError
    _check_options(parts, scheme, topology)
    options = parse_url(f"redis://{login}{at}?{parts.query}")
    if options.get("protocol", 2) != 2:
        raise InvalidArgument("the service speaks Redis protocol 2: take `protocol` out of the Redis URL")
    if options.get("socket_timeout", SHORTEST_SOCKET_TIMEOUT) < SHORTEST_SOCKET_TIMEOUT:
        raise InvalidArgument(f"the Redis URL's socket_timeout must be {SHORTEST_SOCKET_TIMEOUT} s or more")

    if scheme == "unix":
        if hosts or not parts.path:
            raise ValueError
        return RedisUrl("", [], "", options | {"unix_socket_path": unquote(parts.path)})
    options["ssl"] = scheme == "rediss"
    addresses = [_address(host, 26379 if topology == "sentinel" else 6379) for host in hosts.split(",")]
    path = parts.path.strip("/")
    if topology == "sentinel":
        if not path or "/" in path:
            raise InvalidArgument(
                "a Sentinel URL ends in the master's name: redis+sentinel://HOST:PORT/MASTER, "
                "with ?db=2 for a database other than 0"
            )
        return RedisUrl(topology, addresses, unquote(path), options)
    if path and not (re.fullmatch("[0-9]+", path) and options.setdefault("db", int(path)) == int(path)):
        raise InvalidArgument(
            "the Redis URL's path must be the number of its one database, as in redis://HOST:PORT/2"
        )
    if topology == "cluster" and options.pop("db", 0):
        raise InvalidArgument(
            "a Redis Cluster has only database 0: take the number out of the URL, "
            "and give each deployment a cluster of its own"
        )
    return RedisUrl(topology, addresses, "", options)


def _check_options(parts: SplitResult, scheme: str, topology: str) -> None:
    allowed = OPTIONS | {"redis": TCP_OPTIONS, "rediss": TCP_OPTIONS | TLS_OPTIONS, "unix": set()}[scheme]
    if topology == "sentinel":
        allowed |= SENTINEL_OPTIONS
    options = parse_qsl(parts.query, keep_blank_values=True)
    if len(allowed.intersection(dict(options))) != len(options):
        raise InvalidArgument(
            "the Redis URL has an option that is repeated or would be ignored: "
            f"{parts.scheme}:// takes {', '.join(sorted(allowed))}"
        )
    for name, value in options:
        if not value:
            raise InvalidArgument(f"the Redis URL's {name} has no value: give it one, or take it out")
        if name in ("username", "password") and getattr(parts, name):
            raise InvalidArgument(f"the Redis URL gives its {name} twice: take one out")
        if name in FILE_OPTIONS and not Path(value).exists():
            raise InvalidArgument(f"the Redis URL's {name} names no file: check the path")


def _address(host: str, default_port: int) -> tuple[str, int]:
    parts = urlsplit(f"//{host}")
    return unquote(parts.hostname or "localhost"), parts.port or default_port
