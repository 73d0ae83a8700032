"""The limits that HTTP adds to the service's own. As JSON, a state is many times its packed size."""

from hopfield.wire.limits import MIB, Limit

JSON_BYTES = Limit(16 * MIB, "bytes in a JSON body", "send several requests, upload files, or use gRPC")
UPLOAD_BYTES = Limit(256 * MIB, "bytes in an upload", "send several, or use the hopfield command")
UPLOAD_FILES = 1000
PROBES = Limit(10_000, "probes in an HTTP request", "send several requests, or use gRPC")
ANSWER_VALUES = Limit(2**25, "values in an HTTP answer", "ask for less, or use gRPC")
