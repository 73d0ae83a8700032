"""One call, made through each of the ways into the service."""

import asyncio
import contextlib
import http.client
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core

import hopfield
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup, accepts, free_port
from hopfield_app.stack.stack import HOPFIELD, wait_until
from hopfield_app.web.limits import JSON_BYTES


@dataclass(frozen=True)
class Call:
    """A method of the clients, with its arguments. A solve has no network, and its data are edges."""

    method: str
    network: str | None
    data: Any = None
    options: dict[str, Any] = field(default_factory=dict)


Work = Callable[[], object]
Interface = Callable[[Call], Work | None]
"""Gets a call ready, and returns the part to be timed. None if the call cannot be made this way."""

ROUTES = {
    "store": ("POST", "store", "patterns"),
    "forget": ("POST", "forget", "labels"),
    "retrain": ("POST", "retrain", "rule"),
    "recall": ("POST", "recall", "probes"),
    "recall_batch": ("POST", "recall", "probes"),
    "energy_batch": ("POST", "energy", "states"),
    "evaluate": ("POST", "evaluate", None),
    "patterns": ("GET", "patterns?count=10000", None),
    "get_weights": ("GET", "weights", None),
    "set_weights": ("PUT", "weights", "matrix"),
    "solve": ("POST", "solve", "problem"),
}
"""The verb, the end of the path, and the body's field for the data."""

COMMANDS = {
    "store": "store {network} {data}",
    "forget": "forget {network} {data}",
    "retrain": "retrain {network} {data}",
    "recall": "recall {network} {data}",
    "recall_batch": "recall {network} {data} --out out.npy",
    "energy_batch": "energy {network} {data}",
    "evaluate": "evaluate {network}",
    "patterns": "show {network} --out out.npy",
    "set_weights": "store {network} --weights {data}",
    "solve": "solve {data}",
    "export": "export {network} out.hopfield",
    "import": "import {network} exported.hopfield",
}
# The commands take these from a table's columns or draw them, which is other work than the clients do.
NOT_IN_COMMANDS = {"labels", "metadata", "outputs", "trace"}


@contextlib.contextmanager
def interfaces(client: hopfield.Client, address: str) -> Iterator[dict[str, Interface]]:
    async def connect() -> hopfield.AsyncClient:
        return hopfield.AsyncClient(address)

    port = free_port()
    with asyncio.Runner() as runner, ProcessGroup() as group:
        command = [*HOPFIELD, "web", "--http-port", str(port), "--target", address]
        wait_until(lambda: accepts(("127.0.0.1", port)), [group.spawn(command, env=plain_environment())])
        awaited = runner.run(connect())
        yield {
            "Client": partial(_in_python, client, lambda answer: answer),
            "Async": partial(_in_python, awaited, runner.get_loop().run_until_complete),
            "HTTP": partial(_over_http, port),
            "Command": partial(_by_command, address, group.folder),
        }
        runner.run(awaited.close())


def _in_python(client: Any, finish: Callable[[Any], Any], call: Call) -> Work | None:
    """From arrays in to arrays out."""
    if not hasattr(client, call.method):
        return None

    def work() -> object:
        data = hopfield.MaxCut(call.data) if call.method == "solve" else call.data
        arguments = [each for each in (call.network, data) if each is not None]
        answer = finish(getattr(client, call.method)(*arguments, **call.options))
        return answer.states if isinstance(answer, hopfield.Batch) else answer

    return work


def _over_http(port: int, call: Call) -> Work | None:
    """From JSON in to JSON out. What the caller takes to write and parse it depends on the caller."""
    if call.method not in ROUTES:
        return None
    verb, end, data_field = ROUTES[call.method]
    path = f"/v1/networks/{call.network}/{end}" if call.network else f"/v1/{end}"
    forms = {"solve": {"kind": "maxcut", "edges": call.data}, "recall": [call.data]}
    fields = call.options | ({data_field: forms.get(call.method, call.data)} if data_field else {})
    # Each value takes at least two bytes, which spares encoding a body that is far too large.
    if 2 * getattr(call.data, "size", 0) > JSON_BYTES.most:
        return None
    body = pydantic_core.to_json(fields, inf_nan_mode="null", fallback=np.ndarray.tolist)
    if len(body) > JSON_BYTES.most:
        return None
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.connect()

    def work() -> None:
        with contextlib.closing(connection):
            connection.request(verb, path, None if verb == "GET" else body)
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            raise AssertionError(f"{verb} {path}: {json.loads(answer)}")

    return work


def _by_command(address: str, folder: Path, call: Call) -> Work | None:
    """From files in to files or text out, start-up included."""
    if call.method not in COMMANDS or NOT_IN_COMMANDS & call.options.keys():
        return None

    def word(name: str, value: Any) -> str:
        if not isinstance(value, np.ndarray):
            return ",".join(map(str, value)) if isinstance(value, list) else str(value)
        if call.method == "solve":
            header = f"{value[:, :2].max() + 1} {len(value)}"
            np.savetxt(folder / "graph.txt", value + np.array([1, 1, 0]), "%d", header=header, comments="")
            return "graph.txt"
        np.save(folder / name, value[np.newaxis] if call.method == "recall" else value)
        return f"{name}.npy"

    words = COMMANDS[call.method].format(network=call.network, data=word("data", call.data)).split()
    for name, value in call.options.items():
        words += f"--{name.replace('_', '-')}", word(name, value)
    (folder / "out.npy").unlink(missing_ok=True)
    if (exported := folder / "out.hopfield").exists():
        exported.replace(folder / "exported.hopfield")

    def work() -> None:
        ended = subprocess.run([*HOPFIELD, *words, "--target", address], cwd=folder, capture_output=True)
        if ended.returncode:
            raise AssertionError(f"hopfield {' '.join(words)}: {ended.stderr.decode()}")

    return work
