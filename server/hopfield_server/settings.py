"""How a server is set up."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from hopfield.wire import InvalidArgument


@dataclass(frozen=True)
class Settings:
    """The options of `hopfield server`, which has their defaults and meanings."""

    redis_url: str = field(repr=False)
    host: str
    port: int
    metrics_port: int | None
    token: str | None = field(repr=False)
    read_token: str | None = field(repr=False)
    allow_anonymous: bool
    tls_cert: Path | None
    tls_key: Path | None
    max_weight_bytes: int
    max_queue: int
    cache_bytes: int
    memory_bytes: int
    result_seconds: float
    min_replicas: int | None
    allow_volatile_redis: bool
    connection_seconds: int
    heartbeat_file: Path | None

    def __post_init__(self) -> None:
        if not (self.token or self.read_token or self.allow_anonymous or _is_loopback(self.host)):
            raise InvalidArgument(
                f"on {self.host} anyone who can reach this machine could read and delete networks: "
                "set HOPFIELD_TOKEN, or pass --allow-anonymous"
            )
        if self.token and self.token == self.read_token:
            raise InvalidArgument("the read-only token equals the read-write one: give it another value")
        if not all(
            token.isascii() and token.isprintable() for token in (self.token or "", self.read_token or "")
        ):
            raise InvalidArgument("a token holds a line break or another odd character: use printable ASCII")
        if (self.tls_cert is None) != (self.tls_key is None):
            raise InvalidArgument("TLS needs a certificate and its key: pass both --tls-cert and --tls-key")

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
