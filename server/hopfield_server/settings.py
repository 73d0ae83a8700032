"""How a server is set up."""

from dataclasses import dataclass, field
from pathlib import Path

from hopfield.wire import InvalidArgument
from hopfield_server.listening import address, check_certificate, is_loopback


@dataclass(frozen=True)
class Settings:
    """The options of `hopfield server`, which has their defaults and meanings."""

    redis_url: str = field(repr=False)
    host: str
    port: int
    unix_socket: Path | None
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
        if not (self.token or self.read_token or self.allow_anonymous or is_loopback(self.host)):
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
        # gRPC would report a bad certificate as a port that it cannot bind.
        check_certificate(self.tls_cert, self.tls_key)

    @property
    def address(self) -> str:
        return address(self.host, self.port)
