"""Addresses and certificates, for the gRPC server and the HTTP server alike."""

import ipaddress
import ssl
from pathlib import Path
from urllib.parse import quote

from hopfield.wire import InvalidArgument


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def unix_address(path: Path) -> str:
    """How gRPC names a Unix socket."""
    return f"unix:{quote(str(path))}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_certificate(cert: Path | None, key: Path | None) -> None:
    """Refuses a certificate that could not be served. With neither file, there is no TLS."""
    if cert is None and key is None:
        return
    if cert is None or key is None:
        raise InvalidArgument("TLS needs a certificate and its key: pass both --tls-cert and --tls-key")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise InvalidArgument(
            f"cannot load {cert} with {key} ({error.strerror}): "
            "give a PEM certificate and its unencrypted key"
        ) from None
