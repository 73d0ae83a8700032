"""The commands that change what a network holds already: forget, retrain and delete."""

import sys
from typing import Annotated

import typer

from hopfield import (
    Client,
    HopfieldError,
    Rule,
)
from hopfield_app.commands.options import (
    AsJson,
    NetworkName,
    client_setting,
)
from hopfield_app.commands.store import RULES, NewSimilarity
from hopfield_app.display.networks import show_report, summary
from hopfield_app.display.scripts import print_json
from hopfield_app.display.terminal import say, working
from hopfield_app.wording import counted, printable


def forget(
    client: Client,
    name: NetworkName,
    labels: Annotated[list[str], typer.Argument(metavar="LABEL", help="The labels to forget.")],
    missing_ok: Annotated[
        bool, client_setting("missing-ok", "A label that is not there is no error.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove every pattern that has one of the labels.

    hopfield forget shapes heart key
    """
    with working("Learning"):
        report = client.forget(name, labels, missing_ok=missing_ok)
    done = f"Forgot {counted(len(set(labels)), 'label')}{', where present' if missing_ok else ''}."
    show_report(done, report, as_json=as_json)


def retrain(
    client: Client,
    name: NetworkName,
    rule: Annotated[Rule | None, typer.Argument(metavar="RULE", help=f"One of {RULES}.")] = None,
    similarity: NewSimilarity = None,
    as_json: AsJson = False,
) -> None:
    """Learn a network's patterns afresh with another rule, or another similarity.

    hopfield retrain shapes hebb
    hopfield retrain vectors --similarity cosine
    """
    if not (rule or similarity):
        raise typer.BadParameter("give a RULE, or --similarity")
    with working("Learning"):
        report = client.retrain(name, rule, similarity=similarity)
    show_report("Retrained.", report, as_json=as_json)


def delete(
    client: Client,
    name: NetworkName,
    yes: Annotated[bool, client_setting("yes", "Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a network for good.

    hopfield delete shapes --yes
    """
    network = client.describe(name)
    if not yes:
        print(printable(f"Delete {summary(network)}? [y/N] "), end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            print(file=sys.stderr)
        if answer.strip().lower() not in ("y", "yes"):
            raise HopfieldError("nothing was deleted: answer y, or pass --yes")
    client.delete(name)
    if as_json:
        print_json({"deleted": name})
    else:
        say(f"Deleted {summary(network)}")
