"""The lines that stand among a table's values but hold none: counts on top, and a name above each block."""

import bisect
import itertools
import re
import statistics
from collections.abc import Sequence
from dataclasses import replace

from hopfield import InvalidArgument
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, filled
from hopfield_app.files.patterns import as_label, note

# Up to three whole numbers, perhaps with a remark: `3 16`, `5x7` or `100 (neurons)`.
COUNTS = re.compile(r"\d{1,9}(?:[\s,;x×]+\d{1,9}){0,2}(?:\s+(?:[(#%]|//).*)?")
MOST_COUNT_LINES = 3
SAMPLE_CELLS = 1000


def split_off_captions(table: RawTable, *, allow_unknown: bool) -> tuple[RawTable, dict[int, str]]:
    """Returns the table without its lines of counts and its captions, and the captions by line.

    Only a table of bare values has captions. In any other, a row of text is a header or has a label.
    """
    sample, kinds = table.sample(), CellKinds()
    if len(sample) < 2:
        return table, {}
    width = statistics.median_high(len(filled(row.cells)) for row in sample)

    left_edge = min(next(n for n, cell in enumerate(row.cells) if cell.strip()) for row in sample)

    # Above any other column, # is the title of an index and starts no comment.
    starts_with_neurons = all(kinds[row.cells[0]] != CellKind.OTHER_NUMBER for row in sample)

    def may_be_probe(row: TableRow) -> bool:
        """A probe's row may be nearly empty, but it still has a cell for each column."""
        return allow_unknown and len(row.cells) >= width

    def is_counts(row: TableRow) -> bool:
        text = " ".join(filled(row.cells[:SAMPLE_CELLS]))
        if may_be_probe(row) or not COUNTS.fullmatch(text):
            return False
        counts = [int(each) for each in re.findall(r"\d{1,9}", text)]
        return len(counts) < width and min(counts) > 0 and max(counts) > 1 and bool(row.cells[0].strip())

    def starts_with_text(row: TableRow) -> bool:
        return kinds[next(filter(str.strip, row.cells))] == CellKind.TEXT

    def is_caption(row: TableRow) -> bool:
        # A header may leave its first cell empty, where a caption starts at the left edge.
        if len(row.cells) <= left_edge or not row.cells[left_edge].strip():
            return False
        cells = filled(row.cells)
        if len(cells) == 1:
            # N and Y, which elsewhere mean no and yes, are the names of letters here.
            return width > 1 and (starts_with_text(row) or (cells[0].isalpha() and not may_be_probe(row)))
        if not starts_with_text(row):
            return False
        # Spaces part a caption's words just as they part values.
        words = sum(kinds[cell] == CellKind.TEXT for cell in cells)
        is_comment = cells[0] == "#" and (starts_with_neurons or len(cells) != width)
        if table.separator == " " and (is_comment or (words > 1 and len(cells) != width)):
            return True
        return 2 * len(cells) <= width and (table.separator == " " or words == len(cells))

    counts = list(itertools.takewhile(is_counts, sample[:MOST_COUNT_LINES]))
    dropped = {row.line for row in counts}
    if counts:
        note_counts(table.file_name, len(counts))
    sample = sample[len(counts) :]
    values = [row for row in sample if not is_caption(row)]
    is_bare = all(kinds[cell] != CellKind.TEXT for row in values for cell in row.cells[:SAMPLE_CELLS])
    captions = {}
    if is_bare and values and len(values) < len(sample):
        rows = (row for row in table.rows() if row.line not in dropped)
        captions = {row.line: " ".join(filled(row.cells)) for row in rows if is_caption(row)}
    if not (dropped := dropped.union(captions)):
        return table, {}
    return replace(table, rows=lambda: (row for row in table.rows() if row.line not in dropped)), captions


def note_counts(file_name: str, lines: int) -> None:
    note(f"{file_name!r}: left out the counts on its first {'line' if lines == 1 else f'{lines} lines'}")


def block_labels(captions: dict[int, str], first_lines: Sequence[int]) -> list[str] | None:
    """The caption above each block, given the line on which each starts. None for a mere title."""
    # Of several captions in a row, the last is the block's own.
    by_block = {bisect.bisect(first_lines, line): (line, text) for line, text in sorted(captions.items())}
    if len(first_lines) in by_block:
        line, text = by_block[len(first_lines)]
        raise InvalidArgument(f"line {line:,} is {text[:40]!r}, with no pattern below it: remove it")
    if len(by_block) == len(first_lines):
        return [as_label(text.strip("#%:/ ") or text) for _, text in by_block.values()]
    if set(by_block) <= {0}:
        return None
    line, text = by_block[min(set(by_block) - {0})]
    unnamed = first_lines[min(set(range(len(first_lines))) - set(by_block))]
    raise InvalidArgument(
        f"line {line:,} is {text[:40]!r}, like a name, but the pattern at line {unnamed:,} has none: "
        "put a name above every pattern, or remove that line"
    )
