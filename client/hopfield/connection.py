"""What both clients share: the channel's settings, deadlines, retries and error translation."""

import copy
import random
import time
from os import PathLike
from pathlib import Path
from typing import Any, Self

import grpc

from hopfield.arguments import real
from hopfield.call import Call
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.errors import (
    ERRORS,
    RETRY_AFTER_TRAILER,
    DeadlineExceeded,
    HopfieldError,
    InvalidArgument,
    Unavailable,
)
from hopfield.wire.real_values import explained
from hopfield.wire.service import METHODS, SERVER_TRAILER

DEFAULT_TARGET = "localhost:50051"
# Seconds between attempts. Every call is safe to repeat: writes carry a request id.
PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)
# gRPC overflows on deadlines that are centuries away.
LONGEST_TIMEOUT = 365 * 24 * 3600.0

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # http_proxy would capture even localhost.
    ("grpc.enable_http_proxy", 0),
    # The clients retry by themselves, since gRPC will not replay a large stream.
    ("grpc.enable_retries", 0),
    # Find a restarted server within the retries above.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.use_local_subchannel_pool", 1),
    # Find a replaced server as quickly. By default gRPC looks a name up at most once in 30 s, and only
    # after it has waited 20 s for an address that no longer answers.
    ("grpc.dns_min_time_between_resolutions_ms", 250),
    ("grpc.min_reconnect_backoff_ms", 5000),
    # Notice a server that vanished in the middle of a long call.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A name with several addresses spreads its calls over all those servers.
    ("grpc.lb_policy_name", "round_robin"),
]


class Connection:
    """A channel from `grpc` or `grpc.aio`, and the rules by which calls go over it."""

    def __init__(
        self, api: Any, target: str, token: str | None, tls: bool | str | PathLike[str], timeout: float | None
    ) -> None:
        self._target = target
        self._timeout = timeout
        self._metadata = _metadata(token)
        self.closed = False
        if tls:
            self.channel = api.secure_channel(target, _credentials(tls), CHANNEL_OPTIONS)
        else:
            self.channel = api.insecure_channel(target, CHANNEL_OPTIONS)
        self._senders: dict[tuple[str, bool], tuple[Any, bool]] = {}

    def with_token(self, token: str | None) -> Self:
        """The same channel, for calls that carry another token."""
        other = copy.copy(self)
        other._metadata = _metadata(token)
        return other

    def deadline(self, call: Call[Any], timeout: float | None) -> float:
        seconds = next(each for each in (timeout, self._timeout, call.timeout) if each is not None)
        if not real(seconds, "timeout") > 0:
            raise InvalidArgument(f"timeout must be a number of seconds above 0, not {seconds}")
        return time.monotonic() + min(seconds, LONGEST_TIMEOUT)

    def start(self, call: Call[Any], deadline: float) -> tuple[Any, bool]:
        """Makes one attempt. Returns what gRPC does, and whether that is a stream of responses."""
        if self.closed:
            raise HopfieldError("this client is closed: make a new one")
        several = callable(call.request)
        if (call.method, several) not in self._senders:
            self._senders[call.method, several] = self._sender(call.method, several=several)
        send, streams = self._senders[call.method, several]
        request = call.request() if callable(call.request) else call.request
        return send(request, timeout=deadline - time.monotonic(), metadata=self._metadata), streams

    def _sender(self, name: str, *, several: bool) -> tuple[Any, bool]:
        """A stream of one message is a unary request on the wire, and much cheaper sent as one."""
        method = METHODS[name]
        streams = several or method.server_streaming
        kind = f"{'stream' if several else 'unary'}_{'stream' if streams else 'unary'}"
        request, response = getattr(pb, method.input_type.name), getattr(pb, method.output_type.name)
        path = f"/{method.containing_service.full_name}/{name}"
        return getattr(self.channel, kind)(path, request.SerializeToString, response.FromString), streams

    def pause_or_raise(self, call: Call[Any], failure: Any, attempt: int, deadline: float) -> float:
        """Seconds to wait before trying again after a `grpc.RpcError`, if that is worthwhile."""
        error = self._translate(failure)
        if isinstance(error, Unavailable) and attempt < len(PAUSES):
            pause = PAUSES[attempt] * random.uniform(0.8, 1.2)
            if time.monotonic() + pause < deadline:
                return pause
        raise explained(error, call.not_bits) from None

    def _translate(self, failure: Any) -> HopfieldError:
        kind = ERRORS.get(failure.code(), HopfieldError)
        trailers = {key: value for key, value in failure.trailing_metadata() or ()}  # noqa: C416
        if SERVER_TRAILER in trailers:
            wait = trailers.get(RETRY_AFTER_TRAILER)
            return kind(failure.details(), int(wait) / 1000 if wait else None)
        if kind is DeadlineExceeded:
            return kind(f"{self._target} did not answer in time: pass a longer timeout, or ask for less")
        if kind is Unavailable:
            return kind(
                f"cannot reach a Hopfield server at {self._target}: start one with `hopfield up`, "
                f"or check the address and the TLS setting ({failure.details()})"
            )
        return kind(f"the call to {self._target} failed: {failure.details()}")


def _metadata(token: str | None) -> tuple[tuple[str, str]] | None:
    if token and not (token.isascii() and token.isprintable()):
        raise InvalidArgument("the token holds a line break or another odd character: copy it again")
    return (("authorization", f"Bearer {token}"),) if token else None


def _credentials(tls: bool | str | PathLike[str]) -> grpc.ChannelCredentials:
    try:
        return grpc.ssl_channel_credentials(None if isinstance(tls, bool) else Path(tls).read_bytes())
    except OSError as error:
        raise InvalidArgument(f"cannot read the certificate {tls}: {error.strerror}") from None
