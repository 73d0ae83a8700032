"""The options that say how files are read, for the commands that take patterns or probes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from hopfield import Client, Names, Network
from hopfield_app.commands.options import client_setting
from hopfield_app.display.terminal import working
from hopfield_app.files.folders import files_in
from hopfield_app.files.formats import PICTURES, suffix
from hopfield_app.files.patterns import Layout, Patterns, Shape
from hopfield_app.files.reading import read

PANEL = "Files"
FILES_HELP = "Pictures, tables, text, workbooks, JSON, .npy, .npz or .mat, or folders of them."

InputFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE", help=FILES_HELP, show_default=False, readable=False)
]
OutputColumns = Annotated[
    str | None,
    client_setting("outputs", "A table's columns of outputs, for pairs.", PANEL, metavar="COLUMNS"),
]


@dataclass(frozen=True)
class InputFormat:
    """What a network asks of the patterns and probes that it is given. A new network asks nothing."""

    shape: Shape | None = None
    names: Names | None = None
    cropped: bool = False


def input_format(client: Client, network: Network, *, reverse: bool = False) -> InputFormat:
    """With `reverse`, the probes are the outputs of pairs."""
    names = client.names(network.name)
    if reverse:
        return InputFormat(network.output_shape or network.shape, Names(names.outputs, names.neurons))
    return InputFormat(network.shape, names, network.cropped)


@dataclass(frozen=True)
class FileOptions:
    size: Annotated[
        str | None,
        client_setting(
            "size", "Scale pictures, and cut values into pictures, as in 32x32.", PANEL, metavar="WxH"
        ),
    ] = None
    crop: Annotated[
        bool, client_setting("crop", "Cut pictures to their ink first. A new network remembers it.", PANEL)
    ] = False
    layout: Annotated[
        Layout | None,
        client_setting("layout", "Patterns are rows, columns or grids.", PANEL, metavar="LAYOUT"),
    ] = None
    array: Annotated[
        str | None, client_setting("array", "The array or sheet to read, of several.", PANEL, metavar="NAME")
    ] = None
    threshold: Annotated[
        float | None, client_setting("threshold", "Grey levels from this one up are on.", PANEL, metavar="X")
    ] = None
    label: Annotated[
        str | None, client_setting("label", "A table's column of labels.", PANEL, metavar="COLUMN")
    ] = None
    columns: Annotated[
        str | None,
        client_setting("columns", "Its neurons, in order: a,b,c or first:last.", PANEL, metavar="COLUMNS"),
    ] = None

    def read(
        self,
        files: list[Path],
        expected: InputFormat,
        *,
        outputs: str | None = None,
        allow_unknown: bool = False,
    ) -> Patterns:
        if self.crop and not any(suffix(file) in PICTURES for file in files_in(files, quietly=True)):
            raise typer.BadParameter("none of the files is a picture", param_hint="--crop")
        with working("Reading") as advance:

            def track(paths: list[Path]) -> Iterator[Path]:
                for done, path in enumerate(paths, 1):
                    yield path
                    advance(done, len(paths))

            return read(
                *files,
                shape=_shape(self.size) if self.size else expected.shape,
                scale=bool(self.size),
                crop=self.crop or expected.cropped,
                layout=self.layout,
                array=self.array,
                threshold=self.threshold,
                gaps=allow_unknown,
                label=self.label,
                columns=self.columns.split(",") if self.columns else (),
                outputs=outputs.split(",") if outputs else (),
                names=expected.names,
                track=track,
            )

    def read_masks(self, file: Path, expected: InputFormat) -> Patterns:
        """A mask lies over the probe as the network sees it, so it is never cropped.

        Nor is it scaled if the probe is cropped, since a mask of the whole page would then miss its place.
        """
        size = None if self.crop or expected.cropped else self.size
        return FileOptions(size, layout=self.layout).read([file], InputFormat(expected.shape, expected.names))


def _shape(size: str) -> Shape:
    if not (match := re.fullmatch(r"(\d{1,9})(?:[xX×](\d{1,9}))?", size)):
        raise typer.BadParameter(f"{size!r} is not a width and height, such as 32x24", param_hint="--size")
    return int(match[2] or match[1]), int(match[1])
