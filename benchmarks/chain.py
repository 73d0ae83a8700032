"""The baseline for single recalls: gRPC, a Redis Stream, a worker and a reply, with no work done.

It is built as the service is (grpc.aio on uvloop, redis-py with hiredis, one reply reader), on the
service's own Redis. Its worker answers one job and takes the next in a single round trip.
"""

import asyncio
import itertools
import sys
from typing import Any

import grpc
import redis
import redis.asyncio
import uvloop

METHOD = "/chain.Chain/Echo"
JOBS, REPLIES, GROUP = "chain:jobs", "chain:replies", "workers"


async def serve(redis_url: str, port: int) -> None:
    client = redis.asyncio.Redis.from_url(redis_url, protocol=2)
    waiting: dict[int, asyncio.Future[bytes]] = {}
    tickets = itertools.count()

    async def echo(request: bytes, _: Any) -> bytes:
        ticket = next(tickets)
        reply = waiting[ticket] = asyncio.get_running_loop().create_future()
        await client.xadd(JOBS, {"job": ticket.to_bytes(8) + request})
        return await reply

    handlers = {"Echo": grpc.unary_unary_rpc_method_handler(echo)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("chain.Chain", handlers)])
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    while True:
        popped = await client.blmpop(1, 1, REPLIES, direction="LEFT", count=64)
        for reply in popped[1] if popped else ():
            waiting.pop(int.from_bytes(reply[:8])).set_result(reply[8:])


def work(redis_url: str) -> None:
    client = redis.Redis.from_url(redis_url, protocol=2)
    client.xgroup_create(JOBS, GROUP, "0", mkstream=True)
    trip = client.pipeline(transaction=False)
    while True:
        *_, found = trip.xreadgroup(GROUP, "worker", {JOBS: ">"}, count=1, block=1000).execute()
        if found:
            [(_, [(entry, fields)])] = found
            trip.rpush(REPLIES, fields[b"job"]).xack(JOBS, GROUP, entry).xdel(JOBS, entry)


if __name__ == "__main__":
    if sys.argv[1] == "server":
        uvloop.run(serve(sys.argv[2], int(sys.argv[3])))
    else:
        work(sys.argv[2])
