"""The gRPC service's name, methods and trailers."""

from hopfield.v1 import hopfield_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["HopfieldService"].full_name
METHODS = pb.DESCRIPTOR.services_by_name["HopfieldService"].methods_by_name
SERVER_TRAILER = "hopfield-request-id"
"""The server marks its own errors with this trailer, which tells them from the transport's."""
