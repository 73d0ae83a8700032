"""How the HTTP server is set up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hopfield import InvalidArgument
from hopfield.wire.errors import quoted

HOST = r"[\w.-]+|\[[0-9a-f:.]+\]"


@dataclass(frozen=True)
class WebSettings:
    """The options of `hopfield web`, which has their defaults and meanings."""

    host: str
    port: int
    target: str
    target_tls: bool | Path
    tls_cert: Path | None
    tls_key: Path | None
    allow_anonymous: bool
    allowed_hosts: Sequence[str]
    allowed_origins: Sequence[str]
    heartbeat_file: Path | None

    def __post_init__(self) -> None:
        for host in self.allowed_hosts:
            if not re.fullmatch(HOST, host, re.IGNORECASE):
                raise InvalidArgument(
                    f"--allow-host is {quoted(host)}: give a name alone, as in memory.example"
                )
        for origin in self.allowed_origins:
            if not re.fullmatch(rf"https?://({HOST})(:\d+)?", origin, re.IGNORECASE):
                raise InvalidArgument(
                    f"--allow-origin is {quoted(origin)}: give one site with no path, as in https://app.example"
                )
