"""A recall's probes, masks and options, checked and packed."""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hopfield.arguments import RecallOptions, network_name, recall_options
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.packing import Array, Packed, numbers, pack, spans

# With no options but these, a run is short and its result small.
LIGHT_OPTIONS = {"update", "seed", "top", "reverse"}
LIGHT_BYTES = 2**13


class Probes:
    def __init__(self, name: str, probes: ArrayLike, options: RecallOptions, *, single: bool = False) -> None:
        what = "probe" if single else "probes"
        self._name = network_name(name)
        self._given = options
        self._options = recall_options(options) if options else None
        array = numbers(probes, what)
        self.dtype = array.dtype
        self._known: Packed | None = None
        masks = None
        if (known := options.get("known")) is not None:
            stack = array[np.newaxis] if single else array
            masks = self._masks(numbers(known, "known"), stack.shape)
        self._probes = pack(array, what, single=single, known=masks)

    def _masks(self, known: Array, stack_shape: tuple[int, ...]) -> Array:
        """Packs the masks, and returns one for each probe."""
        shape = stack_shape[1:]
        shared = known.shape in (shape, (math.prod(shape),))
        if not shared and known.shape != stack_shape:
            raise InvalidArgument(
                f"known has shape {known.shape}, but a probe has shape {shape}: "
                "give one mask of that shape, or one for each probe"
            )
        known = known.reshape(shape) if shared else known
        self._known = pack(known, "known", single=shared)
        return np.broadcast_to(known, stack_shape)

    @property
    def count(self) -> int:
        return self._probes.count

    @property
    def spans(self) -> list[tuple[int, int]]:
        return spans(self.count, self._probes.row_size, self._known.row_size if self._known else 0)

    def request(self, start: int = 0, stop: int | None = None) -> pb.RecallRequest:
        request = pb.RecallRequest()
        request.name = self._name
        self._probes.write(request.probes, start, stop)
        if self.count > 1:
            request.share_states = True
        if self._known:
            self._known.write(request.known, *((0, 1) if self._known.count == 1 else (start, stop)))
        if self._options and start == 0:
            request.options.CopyFrom(self._options)
        return request

    def kind(self) -> Hashable:
        """Equal for probes that may be sent as one batch. None if these had better travel alone."""
        given = {key for key, value in self._given.items() if value is not None}
        if not given <= LIGHT_OPTIONS or self._probes.row_size > LIGHT_BYTES:
            return None
        options = self._options.SerializeToString() if self._options else b""
        return self._name, options, self._probes.shape, self._probes.spelling, self.dtype

    @staticmethod
    def joined(several: Sequence["Probes"]) -> "Probes":
        """One batch from probes of one kind."""
        batch = copy.copy(several[0])
        data = b"".join(each._probes.data for each in several)
        batch._probes = replace(batch._probes, data=data, count=sum(each.count for each in several))
        return batch
