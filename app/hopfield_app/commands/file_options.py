"""The options that say how files are read, for the commands that take patterns or probes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hopfield import Names, Neurons
from hopfield.wire.packing import Array
from hopfield_app.commands.input_format import InputFormat
from hopfield_app.commands.options import client_setting
from hopfield_app.display.terminal import working
from hopfield_app.files.categories import columns_of
from hopfield_app.files.folders import files_in
from hopfield_app.files.formats import PICTURES, suffix
from hopfield_app.files.levels import CHANNELS, Levels, is_colour, is_picture
from hopfield_app.files.numerals import DecimalMark
from hopfield_app.files.patterns import Layout, Patterns, Shape, note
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
    hex: Annotated[bool, client_setting("hex", "A column holds codes in hex, such as hashes.", PANEL)] = False
    header: Annotated[
        bool | None,
        client_setting("header/--no-header", "Whether a table has one, if it leaves that open.", PANEL),
    ] = None
    decimal: Annotated[
        DecimalMark | None,
        client_setting("decimal", "A table's decimal mark: point or comma.", PANEL, metavar="MARK"),
    ] = None

    def read(
        self,
        files: list[Path],
        expected: InputFormat,
        *,
        outputs: str | None = None,
        metadata: str | None = None,
        allow_unknown: bool = False,
        quietly: bool = False,
    ) -> Patterns:
        may_matter = self.crop or expected.real
        has_pictures = may_matter and any(suffix(file) in PICTURES for file in files_in(files, quietly=True))
        if self.crop and not has_pictures:
            raise typer.BadParameter("none of the files is a picture", param_hint="--crop")
        shape, colour = expected.shape, None
        if expected.real and shape and is_picture(shape):
            colour = is_colour(shape)
        if self.size:
            shape = (*_shape(self.size), *[CHANNELS] * bool(colour))
        with working("Reading", quietly=quietly) as advance:

            def track(paths: list[Path]) -> Iterator[Path]:
                for done, path in enumerate(paths, 1):
                    yield path
                    advance(done, len(paths))

            patterns = read(
                *files,
                neurons=Neurons.REAL if expected.real else None,
                shape=shape,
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
                metadata=metadata.split(",") if metadata else (),
                hex=self.hex,
                header=self.header,
                decimal=self.decimal,
                colour=colour,
                levels=expected.levels,
                track=track,
            )
        _note_other_levels(patterns, expected, has_pictures=has_pictures)
        return patterns

    def read_masks(self, file: Path, expected: InputFormat) -> Array:
        """A mask lies over the probe as the network sees it, so it is never cropped.

        Nor is it scaled if the probe is cropped, since a mask of the whole page would then miss its place.
        It has one value for the three channels of a pixel, and for the categories of a column.
        """
        options = FileOptions(None if self.crop or expected.cropped else self.size, layout=self.layout)
        shape, names = expected.shape, expected.names
        if expected.real and shape and is_colour(shape):
            masks = options.read([file], InputFormat(shape[:2])).states
            return masks[..., np.newaxis].repeat(CHANNELS, axis=-1) > 0
        columns = columns_of(names.neurons) if expected.real and names else []
        if not any(column.categories for column in columns):
            return options.read([file], InputFormat(shape, names)).states > 0
        titles = Names([column.title for column in columns])
        masks = options.read([file], InputFormat((len(columns),), titles)).states
        owners = {neuron: index for index, column in enumerate(columns) for neuron in column.neurons}
        return masks[:, [owners[neuron] for neuron in sorted(owners)]] > 0


def _note_other_levels(patterns: Patterns, expected: InputFormat, *, has_pictures: bool) -> None:
    """Picture files are brought to the network's levels. Arrays are not, since their numbers are given."""
    if (levels := expected.levels) is None or not (has_pictures or is_picture(expected.shape or ())):
        return
    own = Levels.of(patterns.states)
    if has_pictures and levels != Levels():
        note(f"read the pictures as {levels}, like the network's patterns")
    elif {own, levels} == {Levels(), Levels(0, 255)}:
        note(f"these values lie on a scale of {own}, but the network's on {levels}: scale them alike")


def _shape(size: str) -> Shape:
    if not (match := re.fullmatch(r"(\d{1,9})(?:[xX×](\d{1,9}))?", size)):
        raise typer.BadParameter(f"{size!r} is not a width and height, such as 32x24", param_hint="--size")
    return int(match[2] or match[1]), int(match[1])
