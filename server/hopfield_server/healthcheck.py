"""A container's health check: exits with 0 if the server in it is serving."""

import os
import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from hopfield.connection import CHANNEL_OPTIONS


def is_serving(target: str) -> bool:
    with grpc.insecure_channel(target, CHANNEL_OPTIONS) as channel:
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=3)
        except grpc.RpcError:
            return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)


if __name__ == "__main__":
    sys.exit(not is_serving(f"127.0.0.1:{os.environ.get('HOPFIELD_PORT', 50051)}"))
