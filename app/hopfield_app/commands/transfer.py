"""The commands that carry a network in a file: export and import."""

from pathlib import Path
from typing import Annotated

import typer

from hopfield import Client
from hopfield_app.commands.options import AsJson, NetworkName
from hopfield_app.display.networks import show_report, summary
from hopfield_app.display.scripts import print_json
from hopfield_app.display.terminal import say, working
from hopfield_app.files import exports

File = Annotated[Path, typer.Argument(metavar="FILE", help="The network's file.", readable=False)]


def export_network(client: Client, name: NetworkName, file: File, as_json: AsJson = False) -> None:
    """Write a whole network to one file.

    hopfield export shapes shapes.hopfield
    """
    with working("Exporting"):
        network = exports.export_network(client, name, file)
    if as_json:
        print_json({"network": network, "file": str(file)})
    else:
        say(f"Wrote {file}. {summary(network)}")


def import_network(client: Client, name: NetworkName, file: File, as_json: AsJson = False) -> None:
    """Make a new network from an exported file.

    hopfield import shapes-copy shapes.hopfield
    """
    with working("Importing"):
        report = exports.import_network(client, name, file)
    show_report("Imported.", report, as_json=as_json)
