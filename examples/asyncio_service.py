"""Another service that calls this one: it mends damaged codes, a line each, over TCP.

With `hopfield up` running:

python examples/asyncio_service.py [HOST:PORT]
"""

import asyncio
import functools
import sys

import hopfield

NETWORK = "example-codes"
CODES = {"start": "1111111100000000", "stop": "1111000011110000", "reset": "1100110011001100"}


def bits(text: str) -> list[int]:
    return [int(digit) for digit in text]


async def serve(
    memory: hopfield.AsyncClient, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    line = await reader.readline()
    try:
        result = await memory.recall(NETWORK, bits(line.decode().strip()), timeout=5)
        is_known = result.familiarity == hopfield.Familiarity.FAMILIAR
        answer = f"{result.label} at distance {result.nearest[0].distance}" if is_known else "unknown code"
    except ValueError:
        # hopfield.InvalidArgument is a ValueError too.
        answer = "that is not 16 bits"
    except hopfield.HopfieldError:
        answer = "try again later"
    writer.write(f"{answer}\n".encode())
    writer.close()


async def ask(port: int, code: str) -> str:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(f"{code}\n".encode())
    answer = await reader.readline()
    writer.close()
    return f"{code} -> {answer.decode().strip()}"


async def main(target: str = "localhost:50051") -> None:
    # One client serves all connections at once.
    async with hopfield.AsyncClient(target) as memory:
        await memory.store(NETWORK, [bits(code) for code in CODES.values()], labels=list(CODES))
        async with await asyncio.start_server(functools.partial(serve, memory), "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            damaged = ["1110111100000010", "1111000011110001", "0100110011001100", "0" * 16, "101"]
            print(*await asyncio.gather(*(ask(port, code) for code in damaged)), sep="\n")


asyncio.run(main(*sys.argv[1:]))
