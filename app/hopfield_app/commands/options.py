"""The arguments and options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from hopfield import Client, Names
from hopfield.connection import DEFAULT_TARGET
from hopfield_app.display.terminal import working
from hopfield_app.files.patterns import Patterns, Shape
from hopfield_app.files.reading import read


def setting(name: str, meaning: str, panel: str | None = None, **details: Any) -> Any:
    """The option --name, which HOPFIELD_NAME also sets."""
    variable = f"HOPFIELD_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=meaning, rich_help_panel=panel, **details)


def client_setting(name: str, meaning: str, panel: str | None = None, **details: Any) -> Any:
    """These are many, so the help names their variables once, at its foot."""
    return setting(name, meaning, panel, show_envvar=False, **details)


def path_setting(name: str, meaning: str, panel: str | None = None) -> Any:
    return client_setting(name, meaning, panel, metavar="PATH", readable=False)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The network's name.", show_default=False)]
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="Pictures, folders of them, CSV, TSV, .npy or .npz.",
        show_default=False,
        readable=False,
    ),
]
AsJson = Annotated[bool, client_setting("json", "Print JSON, for scripts.")]
Seed = Annotated[int, client_setting("seed", "Seeds all that is random.", min=0, metavar="N")]
ExternalInput = Annotated[
    Path | None, path_setting("external-input", "A number for each neuron, added to its field.")
]

FILES = "Files"
Size = Annotated[str | None, client_setting("size", "Scale pictures, as in 32x32.", FILES, metavar="WxH")]
Label = Annotated[str | None, client_setting("label", "A table's column of labels.", FILES, metavar="COLUMN")]
Columns = Annotated[
    str | None,
    client_setting("columns", "Its neurons, in order: a,b,c or first:last.", FILES, metavar="COLUMNS"),
]
Outputs = Annotated[
    str | None, client_setting("outputs", "Its outputs, for pairs.", FILES, metavar="COLUMNS")
]


def read_files(
    files: list[Path],
    shape: Shape | None,
    size: str | None,
    label: str | None,
    columns: str | None,
    outputs: str | None = None,
    *,
    names: Names | None = None,
    gaps: bool = False,
) -> Patterns:
    """Reads as the file options say. `shape` and `names` are the network's, if it exists yet."""
    with working("Reading") as advance:

        def track(paths: list[Path]) -> Iterator[Path]:
            for done, path in enumerate(paths, 1):
                yield path
                advance(done, len(paths))

        return read(
            *files,
            shape=_shape(size) if size else shape,
            scale=bool(size),
            gaps=gaps,
            label=label,
            columns=columns.split(",") if columns else (),
            outputs=outputs.split(",") if outputs else (),
            names=names,
            track=track,
        )


def _shape(size: str) -> Shape:
    if not (match := re.fullmatch(r"(\d{1,9})(?:[xX×](\d{1,9}))?", size)):
        raise typer.BadParameter(f"{size!r} is not a width and height, such as 32x24", param_hint="--size")
    return int(match[2] or match[1]), int(match[1])


CONNECTION = "Connection"


def _connect(
    target: Annotated[
        str, client_setting("target", "The server's address.", CONNECTION, metavar="HOST:PORT")
    ] = DEFAULT_TARGET,
    token: Annotated[
        str | None, client_setting("token", "Its bearer token.", CONNECTION, metavar="TEXT")
    ] = None,
    tls: Annotated[bool, client_setting("tls", "Use TLS, trusting the system's roots.", CONNECTION)] = False,
    tls_ca: Annotated[
        Path | None, path_setting("tls-ca", "Use TLS, trusting this PEM file.", CONNECTION)
    ] = None,
    timeout: Annotated[
        float | None, client_setting("timeout", "How long each call may take.", CONNECTION, metavar="SECONDS")
    ] = None,
) -> Client:
    return Client(target, token=token, tls=tls_ca or tls, timeout=timeout)


def connected(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the connection's options in place of its first parameter, which takes the client."""
    connection = inspect.signature(_connect).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def run(**given: Any) -> None:
        with _connect(**{key: given.pop(key) for key in connection}) as client:
            command(client, **given)

    parameters = [*own, *connection.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
