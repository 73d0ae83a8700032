"""The one place where RPCs meet gRPC: parsing, request ids, errors, metrics and logs."""

import asyncio
import contextlib
import itertools
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import DeadlineExceeded, HopfieldError, InvalidArgument, Unavailable
from hopfield.wire.errors import RETRY_AFTER_TRAILER
from hopfield.wire.service import METHODS, SERVER_TRAILER, SERVICE
from hopfield.wire.unknown import refuse_unknown_fields
from hopfield_server.metrics import CallMetrics
from hopfield_storage.failures import for_callers
from hopfield_storage.networks.versions import VersionExpired, new_id

T = TypeVar("T")

STALL_SECONDS = 60

_HANDLERS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, False): grpc.stream_unary_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}
# Unique across servers, and far cheaper than drawing a random id for each call.
_request_ids = map(f"{new_id()}-{{}}".format, itertools.count())

log = structlog.get_logger()


def handlers(rpcs: Sequence[object], metrics: CallMetrics, guard: Callable[[str], None]) -> Any:
    """Serves each RPC by the method of `rpcs` that has its name in snake case.

    A method gets the request (or an iterator of them) and a request id, and returns or yields
    messages or their bytes. `guard` gets the RPC's name first, and may refuse it.
    """
    by_name = {}
    for name, method in METHODS.items():
        attribute = re.sub("(?<=.)([A-Z])", r"_\1", name).lower()
        [serve] = [getattr(each, attribute) for each in rpcs if hasattr(each, attribute)]
        endpoint = _Endpoint(method, serve, metrics, guard)
        by_name[name] = _HANDLERS[method.client_streaming, method.server_streaming](endpoint.handle)
    return grpc.method_handlers_generic_handler(SERVICE, by_name)


class _Endpoint:
    def __init__(
        self,
        method: MethodDescriptor,
        serve: Callable[..., Any],
        metrics: CallMetrics,
        guard: Callable[[str], None],
    ) -> None:
        self._name = method.name
        self._request = getattr(pb, method.input_type.name)
        self._streams_in = method.client_streaming
        self._streams_out = method.server_streaming
        self._serve = serve
        self._metrics = metrics
        self._guard = guard
        self._loop = asyncio.get_running_loop()

    async def handle(self, data: Any, context: Any) -> bytes | None:
        began, request_id, code = time.perf_counter(), next(_request_ids), grpc.StatusCode.OK
        try:
            self._guard(self._name)
            answer = self._serve(self._parse_all(data) if self._streams_in else self._parse(data), request_id)
            if not self._streams_out:
                return _serialised(await answer)
            async with contextlib.aclosing(answer):
                async for response in answer:
                    await _unless_stalled(context.write(_serialised(response)), "read")
        except (asyncio.CancelledError, grpc.aio.BaseError):
            code = grpc.StatusCode.CANCELLED
            raise
        except Exception as fault:
            error = self._explain(fault, request_id)
            code = error.code
            await refuse(context, code, str(error), request_id, error.retry_after)
        finally:
            # After the response has left.
            self._loop.call_soon(self._metrics.record, self._name, code, time.perf_counter() - began)
        return None

    def _parse(self, data: bytes) -> Any:
        # gRPC would answer INTERNAL for bytes that it cannot parse.
        try:
            request = self._request.FromString(data)
        except DecodeError:
            raise InvalidArgument(
                f"the message is not a valid {self._request.__name__}: generate stubs from hopfield.proto"
            ) from None
        refuse_unknown_fields(request, "server")
        return request

    async def _parse_all(self, stream: AsyncIterator[bytes]) -> AsyncIterator[Any]:
        messages = aiter(stream)
        while True:
            # A caller that also reads a stream may rightly wait for responses before it sends more.
            coming = anext(messages, None)
            data = await (coming if self._streams_out else _unless_stalled(coming, "sent"))
            if data is None:
                return
            yield self._parse(data)

    def _explain(self, fault: Exception, request_id: str) -> HopfieldError:
        if isinstance(fault, VersionExpired):
            fault = Unavailable("the network changed while Redis or the server was stalled: try again")
        error = for_callers(fault)
        if error is None:
            log.error("call failed", method=self._name, request_id=request_id, exc_info=fault)
            return HopfieldError(f"the server failed: its log has the cause under request id {request_id}")
        log.info(
            "call refused", method=self._name, request_id=request_id, code=error.code.name, reason=str(error)
        )
        return error


async def _unless_stalled(step: Awaitable[T], verb: str) -> T:
    """Ends a call whose caller has stopped, so that it does not keep its share of the memory budget."""
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await step
    except TimeoutError:
        raise DeadlineExceeded(
            f"the caller has {verb} nothing for {STALL_SECONDS} seconds: keep the stream moving"
        ) from None


async def refuse(
    context: Any, code: grpc.StatusCode, message: str, request_id: str = "", retry_after: float | None = None
) -> None:
    trailers = [(SERVER_TRAILER, request_id or next(_request_ids))]
    if retry_after is not None:
        trailers.append((RETRY_AFTER_TRAILER, str(round(retry_after * 1000))))
    await context.abort(code, message, tuple(trailers))


def _serialised(response: Message | bytes) -> bytes:
    return response if isinstance(response, bytes) else response.SerializeToString()
