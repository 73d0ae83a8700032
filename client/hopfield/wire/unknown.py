"""Refuses requests from a newer release, whose meaning would otherwise be lost without a word."""

from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from hopfield.wire.errors import InvalidArgument


def refuse_unknown_fields(message: Message, reader: str) -> None:
    """Looks at `message` and the messages in it. `reader` is "server" or "worker"."""
    descriptor: Any = message.DESCRIPTOR
    if unknown := UnknownFieldSet(message):
        raise InvalidArgument(
            f"field {unknown[0].field_number} of {descriptor.name} is an option that this {reader} does not "
            "know: leave it out, or upgrade every server and worker"
        )
    for name in _message_fields(descriptor):
        if message.HasField(name):
            refuse_unknown_fields(getattr(message, name), reader)


@cache
def _message_fields(descriptor: Descriptor) -> list[str]:
    """The fields that hold one message. Repeated ones hold only rows of numbers."""
    return [field.name for field in descriptor.fields if field.message_type and field.has_presence]
