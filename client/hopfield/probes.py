"""A recall's probes, masks and options, checked and packed."""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hopfield.arguments import network_name
from hopfield.frames import named_numbers, with_names
from hopfield.options import LIGHT_OPTIONS, RecallOptions, recall_options
from hopfield.per_probe import is_several, seeds_of, split_start_values
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.naming import column_order
from hopfield.wire.packing import Array, NeitherOnNorOff, NotBits, Packed, pack, spans
from hopfield.wire.real_values import pack_real

# A probe of more packed bytes than this is never joined with others.
LIGHT_BYTES = 2**13


class Probes:
    def __init__(self, name: str, probes: ArrayLike, options: RecallOptions, *, single: bool = False) -> None:
        what = "probe" if single else "probes"
        self._name = network_name(name)
        self._given = options
        self._options = recall_options(options) if options else None
        array, names = named_numbers(probes, what, single=single)
        self.dtype = array.dtype
        batch_shape = (1, *array.shape) if single else array.shape
        self._known: Packed | None = None
        self._zeros: Packed | None = None
        masks = None
        if (known := options.get("known")) is not None:
            self._known, masks = _given_masks(known, batch_shape, names)
        self._start_values: Array | None = None
        if options.get("gain") is not None and batch_shape:
            array, self._start_values = split_start_values(array, masks, batch_shape[0])
        try:
            packed = self._pack_bits(array, masks, what, single=single)
        except NotBits as refusal:
            if masks is not None:
                array = np.where(masks.reshape(array.shape) == 1, array, 0)
            packed = pack_real(array, what, single=single, unknowns=True, not_bits=str(refusal))
        self._probes = with_names(packed, names)
        self._seeds = seeds_of(seed, self.count) if is_several(seed := options.get("seed")) else []
        self.not_bits = packed.not_bits

    def _pack_bits(self, array: Array, masks: Array | None, what: str, *, single: bool) -> Packed:
        try:
            return pack(array, what, single=single, known=masks)
        except NeitherOnNorOff:
            return self._pack_with_unknowns(array, masks, what, single=single)

    def _pack_with_unknowns(self, array: Array, masks: Array | None, what: str, *, single: bool) -> Packed:
        """NaN is unknown, and so is 0 in a probe that has both -1 and +1.

        Each probe is read by itself, so that it means the same alone and in any batch.
        """
        rows = array.reshape(1 if single else len(array), -1)
        known = rows == rows
        if masks is not None:
            known &= masks.reshape(rows.shape) == 1
        on, minus, zero = ((rows == value) & known for value in (1, -1, 0))
        signed = minus.any(axis=1)
        if (unclear := signed & zero.any(axis=1) & ~on.any(axis=1)).any():
            which = what if single else f"{what}[{unclear.argmax()}]"
            raise NotBits(
                f"{which} holds 0 and -1 but no +1, so either could mean off: mark unknown neurons with NaN"
            )
        known &= ~(zero & signed[:, np.newaxis])
        # All the zeros and minus ones are accounted for. This refuses any other value.
        pack(array, what, single=single, known=known & ~minus & ~zero)

        shape = (len(rows), *array.shape[0 if single else 1 :])
        if masks is None:
            self._options = self._options or pb.RecallOptions()
            self._options.free_if_complete = True
        self._known = with_names(
            pack(known.reshape(shape), "known"), self._known.names if self._known else ()
        )
        if zero.any() and signed.any():
            self._zeros = pack(zero.reshape(shape), "zeros")
        spelling = pb.SPELLING_ZERO_ONE if zero.any() else pb.SPELLING_UNSPECIFIED
        return replace(
            pack(on.reshape(shape), what), spelling=pb.SPELLING_SIGNED if signed.any() else spelling
        )

    @property
    def count(self) -> int:
        return self._probes.count

    @property
    def spans(self) -> list[tuple[int, int]]:
        number_bytes = 8 * bool(self._seeds) + (
            0 if self._start_values is None else self._start_values[0].nbytes
        )
        return spans(
            self.count,
            number_bytes,
            *(each.row_size for each in (self._probes, self._known, self._zeros) if each),
        )

    def request(self, start: int = 0, stop: int | None = None) -> pb.RecallRequest:
        request = pb.RecallRequest()
        request.name = self._name
        self._probes.write(request.probes, start, stop)
        if self.count > 1:
            request.share_states = True
        if self._known:
            self._known.write(request.known, *((0, 1) if self._known.count == 1 else (start, stop)))
        if self._seeds:
            request.seeds.extend(self._seeds[start:stop])
        if self._start_values is not None:
            request.start_values.packed = self._start_values[start:stop].tobytes()
        if self._zeros:
            self._zeros.write(request.zeros, start, stop)
        if self._options and start == 0:
            request.options.CopyFrom(self._options)
        return request

    def batch_key(self) -> Hashable:
        """Equal for probes that may be sent as one batch. None if these had better travel alone."""
        given = {key for key, value in self._given.items() if value is not None}
        probes = self._probes
        if not given <= LIGHT_OPTIONS or self._known or self._seeds or probes.row_size > LIGHT_BYTES:
            return None
        options = self._options.SerializeToString() if self._options else b""
        return self._name, options, probes.shape, probes.spelling, probes.names, self.dtype

    @staticmethod
    def joined(several: Sequence["Probes"]) -> "Probes":
        """One batch from probes that have the same `batch_key`."""
        batch = copy.copy(several[0])
        data = b"".join(each._probes.data for each in several)
        batch._probes = replace(batch._probes, data=data, count=sum(each.count for each in several))
        batch.not_bits = ""
        return batch


def _given_masks(
    given: ArrayLike, batch_shape: tuple[int, ...], names: tuple[str, ...]
) -> tuple[Packed, Array]:
    """The `known` option packed, and as one mask for each probe. `names` are those of the probes."""
    known, own_names = named_numbers(given, "known", single=np.ndim(given) == 1)
    shape = batch_shape[1:]
    shared = known.shape in (shape, (math.prod(shape),))
    if not shared and known.shape != batch_shape:
        raise InvalidArgument(
            f"known has shape {known.shape}, but a probe has shape {shape}: "
            "give one mask of that shape, or one for each probe"
        )
    if order := column_order(own_names, names, what="the columns of known"):
        known = known.take(order, axis=-1)
    known = known.reshape(shape) if shared else known
    # The server needs the masks' names only where the probes have none to compare them with.
    named = not names and len(own_names) == math.prod(shape)
    packed = with_names(pack(known, "known", single=shared), own_names if named else ())
    return packed, np.broadcast_to(known, batch_shape)
