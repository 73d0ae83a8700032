"""Bearer tokens. Anything that is not listed here needs the read-write one."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
import structlog

from hopfield.wire.service import SERVICE
from hopfield_server.boundary import refuse

OPEN_SERVICES = {"grpc.health.v1.Health"}
READ_SERVICES = {"grpc.reflection.v1alpha.ServerReflection", "grpc.reflection.v1.ServerReflection"}
# The RPCs that change no network. ListJobs is left out, because a job's id lets its holder delete it.
READ_METHODS = {
    "Recall",
    "RecallStream",
    "Energy",
    "EnergyStream",
    "Evaluate",
    "Solve",
    "SubmitJob",
    "SubmitSolve",
    "GetJob",
    "ReadJob",
    "CancelJob",
    "DeleteJob",
    "DescribeNetwork",
    "ListNetworks",
    "ReadPatterns",
    "GetWeights",
}

log = structlog.get_logger()


class TokenCheck(grpc.aio.ServerInterceptor):
    def __init__(self, token: str | None, read_token: str | None) -> None:
        self._token = token
        self._read_token = read_token

    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], details: Any) -> Any:
        service, _, method = details.method.removeprefix("/").partition("/")
        scheme, _, given = dict(details.invocation_metadata).get("authorization", "").partition(" ")
        bearer = given if scheme.lower() == "bearer" else ""
        may_write, may_read = _same(bearer, self._token), _same(bearer, self._read_token)
        reads = service in READ_SERVICES or (service == SERVICE and method in READ_METHODS)
        if service in OPEN_SERVICES or may_write or (may_read and reads):
            return await continuation(details)

        if may_read:
            code, reason = (
                grpc.StatusCode.PERMISSION_DENIED,
                "this token is read-only: use the read-write one",
            )
        else:
            code = grpc.StatusCode.UNAUTHENTICATED
            reason = f"the token is {'wrong' if given else 'missing'}: pass the server's as token= or --token"
        log.warning("call refused", method=method[:100], code=code.name)

        async def refusal(_: object, context: Any) -> None:
            await refuse(context, code, reason)

        return grpc.stream_stream_rpc_method_handler(refusal)


def _same(given: str, token: str | None) -> bool:
    """Compares digests, so that the time taken does not even tell the token's length."""
    return bool(token) and hmac.compare_digest(_digest(given), _digest(token or ""))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
