"""Pictures drawn in a text file, with a mark such as # for on, and dots or spaces for off."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield.wire.packing import Array
from hopfield_app.files.captions import COUNTS, MOST_COUNT_LINES, block_labels, note_counts
from hopfield_app.files.formats.delimited import text_lines
from hopfield_app.files.patterns import LAYOUT_MEND, FileValues, Layout, Patterns, ReadOptions

ON_MARKS = "#*Xx1@+█■Oo"
OFF_MARKS = ".0-_·□Oo"
UNKNOWN_MARK = "?"
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 1000

MEND = "split the file, or save it as .npy"
FILE_BYTES = limits.Limit(64 * limits.MIB, "bytes of drawings", MEND)
LINES = limits.Limit(2**21, "lines of drawings", MEND)
PIXELS = limits.Limit(2**26, "pixels, with each line as long as the longest", MEND)


@dataclass(frozen=True)
class Marks:
    """The characters that a file draws with."""

    on: str
    off: str
    is_spaced: bool = False
    """A space stands between each two pixels, as in `# . . #`."""

    def draw(self, line: str) -> bool:
        """Whether the line holds nothing but these marks and spaces."""
        return not line.rstrip().strip(f"{self.on}{self.off}{UNKNOWN_MARK} ")


class Block(NamedTuple):
    first_line: int
    rows: list[str]


def find_marks(path: Path) -> Marks | None:
    """The marks of a file of drawings, or None if the file is a table."""
    lines = itertools.islice(filter(str.strip, text_lines(path)), SAMPLE_LINES)
    sample = [line[:SAMPLE_CHARACTERS].rstrip() for line in lines]
    uses = Counter("".join(sample))
    # O is on where it stands alone, and off beside another mark, as in noughts and crosses.
    candidates = [
        Marks(on, off)
        for off in " " + OFF_MARKS
        for on in ON_MARKS
        if on != off and uses[on] and (uses[off] or off == " ")
    ]
    candidates += [Marks(ON_MARKS[0], off) for off in ".0" if uses[off]]
    drawn_with = {marks: [line for line in sample if marks.draw(line)] for marks in candidates}
    # A line of one character may be a name, so it counts for no marks.
    marks = max(drawn_with, key=lambda each: sum(len(line) - 1 for line in drawn_with[each]), default=None)
    if marks is None or 2 * len(drawn := drawn_with[marks]) < len(sample):
        return None
    words = [line.split() for line in drawn]
    is_spaced = all(len(word) == 1 for line in words for word in line)
    if marks.on == "1" or marks.off == "0":
        # Digits are a table's values if spaces part them into columns, or if they spell -1 or 1.0.
        if marks.off == " ":
            # The rows of a table that hold nothing but 1 all look the same.
            is_table = is_spaced and len(set(drawn)) == 1
            is_table |= any(
                re.search(r"(^|\s)(-1|0)(\s|$)", line) for line in sample if len(line.split()) > 2
            )
        else:
            is_table = is_spaced or marks.off == "-" or 2 * sum(len(line) > 1 for line in words) > len(words)
        if is_table:
            return None
    return Marks(marks.on, marks.off, is_spaced and marks.off != " ")


def read_drawings(path: Path, marks: Marks, options: ReadOptions) -> FileValues:
    FILE_BYTES.check(path.stat().st_size)
    lines = [line.rstrip("\r\n") for line in itertools.islice(text_lines(path), LINES.most + 1)]
    LINES.check(len(lines))
    counts = _count_lines(lines, marks)
    if counts:
        note_counts(path.name, len(counts))
    captions = _captions(lines, marks, counts)
    blocks = _blocks(lines, marks, {*counts, *captions}, len(captions), options)
    labels = block_labels(captions, [block.first_line for block in blocks]) if captions else None

    rows = [row for block in blocks for row in block.rows]
    if marks.off != " ":
        rows = ["".join(row.split()) if marks.is_spaced else row.rstrip() for row in rows]
    elif options.shape or len(set(map(len, rows))) > 1:
        # Spaces at the ends of lines tell the width only if every line has been filled out with them.
        rows = [row.rstrip() for row in rows]
    width = max(map(len, rows))
    limits.NEURONS.check(width)
    PIXELS.check(width * len(rows))
    pixels = np.array(rows, f"U{width}").view(np.uint32).reshape(len(rows), width)
    unknown = pixels == ord(UNKNOWN_MARK)
    if unknown.any() and not options.allow_unknown:
        line = next(n for b in blocks for n, row in enumerate(b.rows, b.first_line) if UNKNOWN_MARK in row)
        raise InvalidArgument(f"line {line:,} has a ?, but only a probe may have unknown neurons: fill it in")
    # Lines of 0 and 1 may as well be a pattern each, so they are laid out like any table.
    are_bits = marks.off == "0"
    if are_bits and not pixels.all():
        _refuse_short_line(blocks, pixels[:, -1] == 0, width)
    return FileValues(
        Patterns((pixels == ord(marks.on)).view(np.int8), known=~unknown if unknown.any() else None),
        usual_layout=None if are_bits else Layout.GRIDS,
        block_heights=[len(block.rows) for block in blocks],
        labels=labels,
        is_ragged=marks.off == " ",
    )


def _refuse_short_line(blocks: list[Block], is_short: Array, width: int) -> NoReturn:
    lines = [block.first_line + row for block in blocks for row in range(len(block.rows))]
    raise InvalidArgument(
        f"line {lines[is_short.argmax()]:,} has fewer than the {width:,} digits of the longest: "
        "write every 0, and save the lines as text, since a spreadsheet drops leading zeros"
    )


def _count_lines(lines: list[str], marks: Marks) -> list[int]:
    """The numbers of the lines at the top that hold counts."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    top = list(itertools.islice(filled, MOST_COUNT_LINES + 1))
    counts = [
        number
        for number, _ in itertools.takewhile(
            lambda each: COUNTS.fullmatch(each[1].strip()) and not marks.draw(each[1]), top
        )
    ]
    # A lone number straight above the first drawing is its name, if later drawings have names too.
    if counts and lines[counts[-1] - 1].strip().isdecimal():
        below = lines[counts[-1] :]
        if below and below[0].strip() and marks.draw(below[0]) and not all(map(marks.draw, below)):
            counts.pop()
    return counts


def _captions(lines: list[str], marks: Marks, counts: list[int]) -> dict[int, str]:
    """The lines that are names and not rows of pixels, by number."""
    captions = {}
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text or number in counts:
            continue
        if not marks.draw(line):
            strays = [each for each in text if not marks.draw(each) or each == "\t"]
            pixels = len(text) - text.count(" ") - len(strays)
            if pixels > len(strays) or not any(map(str.isalnum, text)):
                raise InvalidArgument(
                    f"line {number:,} has {(strays or [line[0]])[0]!r}, but the file draws with {marks.on!r} "
                    f"for on and {marks.off!r} for off: use only those"
                )
            captions[number] = text
        elif text.isalnum() and len(text) == 1 and marks.off != " " and _starts_block(lines, number):
            # Where off is written out, a row of pixels is longer than this: it is the name X, 0 or 1.
            captions[number] = text
    return captions


def _starts_block(lines: list[str], number: int) -> bool:
    """Whether the line follows a blank one or a full row, and has only full rows straight below it."""
    below = [line.rstrip() for line in lines[number : number + 2]]
    is_first = number == 1 or not lines[number - 2].strip() or len(lines[number - 2].rstrip()) > 1
    return is_first and len(below) == 2 and len(below[0]) == len(below[1]) > 1


def _blocks(
    lines: list[str], marks: Marks, not_drawn: set[int], names: int, options: ReadOptions
) -> list[Block]:
    """Parts the rows into drawings of one height.

    Where spaces stand for off, a blank line may part two drawings or be a row of one, as in the letter i.
    Each reading is tried in turn, the likeliest first.
    """
    wanted_height = options.shape[0] if options.shape and len(options.shape) == 2 else 0
    if not (parted := _parted(lines, not_drawn, blank_rows=lambda line: False)):
        raise InvalidArgument("it holds no drawings")
    readings = [parted]
    if marks.off == " ":
        keeping_spaces = _parted(lines, not_drawn, blank_rows=bool)
        readings.insert(0 if len(keeping_spaces) > 1 else 1, keeping_spaces)
        keeping_all = _trimmed(_parted(lines, not_drawn, blank_rows=lambda line: True), wanted_height)
        if names > 1 or len(keeping_all[0].rows) == wanted_height:
            readings.append(keeping_all)
    if names > 1:
        readings.sort(key=lambda blocks: len(blocks) != names)
    for blocks in readings:
        if wanted_height and not any(len(block.rows) % wanted_height for block in blocks):
            return blocks
    is_double_spaced = len(parted) > max(1, names) and all(len(block.rows) == 1 for block in readings[0])
    if is_double_spaced and marks.off == " " and not (options.shape or options.layout):
        raise InvalidArgument(f"its blank lines may part the patterns or be rows of one: {LAYOUT_MEND}")
    for blocks in readings:
        if len({len(block.rows) for block in blocks}) == 1:
            return blocks
    if options.layout in (Layout.ROWS, Layout.COLUMNS):
        return parted
    [(height, _)] = Counter(len(block.rows) for block in parted).most_common(1)
    odd = next(block for block in parted if len(block.rows) != height)
    raise InvalidArgument(
        f"the drawing at line {odd.first_line:,} has {len(odd.rows):,} rows, but another has {height:,}: "
        "give them one height, and draw empty rows with dots"
    )


def _parted(lines: list[str], not_drawn: set[int], blank_rows: Callable[[str], bool]) -> list[Block]:
    """Each run of rows that has a mark in it. `blank_rows` says which blank lines count as rows."""

    def is_row(numbered: tuple[int, str]) -> bool:
        number, line = numbered
        return number not in not_drawn and bool(line.strip() or blank_rows(line))

    runs = (list(run) for drawn, run in itertools.groupby(enumerate(lines, 1), is_row) if drawn)
    blocks = (Block(run[0][0], [line for _, line in run]) for run in runs)
    return [block for block in blocks if any(map(str.strip, block.rows))]


def _trimmed(blocks: list[Block], least_height: int) -> list[Block]:
    """Drops the blank lines that only part each drawing from the next name."""
    heights = [max(n for n, row in enumerate(block.rows, 1) if row.strip()) for block in blocks]
    return [Block(block.first_line, block.rows[: max(least_height, *heights)]) for block in blocks]
