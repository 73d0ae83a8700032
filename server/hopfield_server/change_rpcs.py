"""The RPCs that change a network."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TypedDict
from weakref import WeakValueDictionary

import structlog

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, NotFound
from hopfield_core import Stop
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.edit_resources import EditResources
from hopfield_server.edits import Editor
from hopfield_server.uploads import PatternUpload, WeightUpload
from hopfield_storage.networks.versions import Draft, Version, VersionExpired

Change = (
    pb.StoreRequest | pb.ForgetRequest | pb.RetrainRequest | pb.SetWeightsRequest | pb.DeleteNetworkRequest
)

log = structlog.get_logger()


class Changed(TypedDict):
    network: pb.Network | None
    unstable: list[str]


class ChangeRpcs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # One server's writers of one network would only race each other.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def store(self, requests: AsyncIterator[pb.StoreRequest], request_id: str) -> pb.StoreResponse:
        upload = PatternUpload(await checks.first_of(requests))
        if upload.not_bits and not upload.header.neurons and not upload.is_complete:
            # The edit checks this too, but only once all the rest has been sent.
            upload.check_values(real=await self._is_real(upload.header.name))
        with await self._backend.budget.reserve(upload.working_bytes):
            await upload.complete(requests)
            changed = await self._change(
                upload.header, request_id, lambda editor, base: editor.store(base, upload)
            )
        return pb.StoreResponse(**changed)

    async def forget(self, request: pb.ForgetRequest, request_id: str) -> pb.ForgetResponse:
        if not request.labels and not request.missing_ok:
            raise InvalidArgument("there are no labels to forget: give at least one")
        changed = await self._change(request, request_id, lambda editor, base: editor.forget(base, request))
        return pb.ForgetResponse(**changed)

    async def retrain(self, request: pb.RetrainRequest, request_id: str) -> pb.RetrainResponse:
        checks.choice(request.rule, pb.Rule)
        checks.choice(request.similarity, pb.Similarity)
        if not request.rule and not request.similarity:
            raise InvalidArgument("there is no rule to retrain with: give one, or a similarity")
        changed = await self._change(request, request_id, lambda editor, base: editor.retrain(base, request))
        return pb.RetrainResponse(**changed)

    async def set_weights(
        self, requests: AsyncIterator[pb.SetWeightsRequest], request_id: str
    ) -> pb.SetWeightsResponse:
        upload = WeightUpload(await checks.first_of(requests), self._backend.settings.max_weight_bytes)
        with await self._backend.budget.reserve(upload.working_bytes):
            await upload.complete(requests)
            changed = await self._change(
                upload.header, request_id, lambda editor, base: editor.set_weights(base, upload)
            )
        return pb.SetWeightsResponse(network=changed["network"])

    async def delete_network(
        self, request: pb.DeleteNetworkRequest, request_id: str
    ) -> pb.DeleteNetworkResponse:
        await self._change(request, request_id, Editor.delete)
        return pb.DeleteNetworkResponse()

    async def _is_real(self, name: str) -> bool:
        try:
            return (await self._backend.head(name)).real
        except NotFound:
            return False

    async def _change(
        self,
        request: Change,
        request_id: str,
        edit: Callable[[Editor, Version | None], Draft | Version | None],
    ) -> Changed:
        name, stop = checks.name(request.name), Stop()
        resources = EditResources(self._backend, stop)
        editor = Editor(self._backend, name, resources)
        request_id = checks.request_id(request.request_id, request_id)

        def attempt(base: Version | None) -> Draft | Version | None:
            with resources.attempt():
                return edit(editor, base)

        def apply() -> Changed:
            networks = self._backend.networks
            while True:
                version = networks.change(name, request_id, attempt, stop)
                if version is None and isinstance(request, pb.DeleteNetworkRequest):
                    return {"network": None, "unstable": []}
                if version is None:
                    raise NotFound("this request took effect before, and the network has been deleted since")
                # If another change overtakes the report, the repeat above only fetches the new head.
                with contextlib.suppress(VersionExpired):
                    return {"network": version.network, "unstable": editor.unstable(version)}

        try:
            async with self._locks.setdefault(name, asyncio.Lock()):
                changed = await self._backend.in_thread(apply)
        finally:
            # After a deadline or a cancellation, this ends the learning.
            stop.set()
            resources.release()
        network = changed["network"]
        log.info(
            "network changed" if network else "network deleted",
            request_id=request_id,
            request=request.DESCRIPTOR.name,
            network=name,
            version=network and network.version,
        )
        return changed
