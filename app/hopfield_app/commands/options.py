"""The arguments and options that several commands share."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from hopfield import Client
from hopfield.connection import DEFAULT_TARGET

Command = Callable[..., None]


def setting(name: str, meaning: str, panel: str | None = None, **details: Any) -> Any:
    """The option --name, which HOPFIELD_NAME also sets. A switch may be named as `name/--no-name`."""
    variable = f"HOPFIELD_{name.partition('/')[0].upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=meaning, rich_help_panel=panel, **details)


def client_setting(name: str, meaning: str, panel: str | None = None, **details: Any) -> Any:
    """Like `setting`, but the help leaves out its variable: a line at the foot explains them all."""
    return setting(name, meaning, panel, show_envvar=False, **details)


def path_setting(name: str, meaning: str, panel: str | None = None) -> Any:
    return client_setting(name, meaning, panel, metavar="PATH", readable=False)


def number_list(text: str | None, option: str) -> float | list[float] | None:
    """One number, or a list if there is a comma."""
    try:
        numbers = [float(each) for each in text.removesuffix(",").split(",")] if text else None
    except ValueError:
        raise typer.BadParameter(
            f"{text!r} is not a number, or a list such as 3,2,1", param_hint=option
        ) from None
    return numbers[0] if numbers and "," not in (text or "") else numbers


NetworkName = Annotated[str, typer.Argument(metavar="NAME", help="The network's name.", show_default=False)]
AsJson = Annotated[bool, client_setting("json", "Print JSON, for scripts.")]
Seed = Annotated[int, client_setting("seed", "Seeds all that is random.", min=0, metavar="N")]
Beta = Annotated[
    float | None,
    client_setting("beta", "Real values: lower it to average patterns (infinite).", metavar="X"),
]
ExternalInputFile = Annotated[
    Path | None, path_setting("external-input", "A number for each neuron, added to its field.")
]


CONNECTION = "Connection"


def connect(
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


def with_option_group(command: Command, parameter: str, group: Callable[..., Any]) -> Command:
    """Replaces one parameter of a command by those of `group`, whose result the command then receives."""
    added = inspect.signature(group).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        made = group(**{key: given.pop(key) for key in added})
        # A client must be closed afterwards.
        with made if isinstance(made, Client) else contextlib.nullcontext():
            command(**given, **{parameter: made})

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *added.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
