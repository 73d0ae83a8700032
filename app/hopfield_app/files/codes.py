"""Tables of codes in hexadecimal, such as hashes. Each digit is four neurons, most significant first."""

import re

import numpy as np

from hopfield import InvalidArgument, unpack
from hopfield_app.files.body import TableBody
from hopfield_app.files.cells import CellKinds, RawTable
from hopfield_app.files.columns import LABEL_NAMES, ColumnRoles, ColumnSample
from hopfield_app.files.patterns import FileValues, Patterns, ReadOptions
from hopfield_app.wording import listed

CODE = re.compile(r"\s*(?:0[xX])?([0-9a-fA-F]+)\s*")
SAMPLE_ROWS = 20


def read_codes(table: RawTable, options: ReadOptions) -> FileValues:
    roles = _find_roles(table, options)
    body = TableBody(table, roles, allow_unknown=options.allow_unknown)
    codes = [_digits(cells[roles.neurons[0]]) for cells in body.scan()]
    lengths = np.array(list(map(len, codes)))
    if not lengths.all():
        raise body.first_fault(lengths == 0, roles.neurons, "a code has only the digits 0-9 and a-f. Mend it")
    if (short := lengths < lengths.max()).any():
        reason = f"other codes have {lengths.max():,} digits. Give all as many, with their leading zeros"
        raise body.first_fault(short, roles.neurons, reason)
    return FileValues(body.file_values(Patterns(unpack(codes).view(np.int8)), {}).rows, is_final=True)


def _find_roles(table: RawTable, options: ReadOptions) -> ColumnRoles:
    if not (sample := table.sample()):
        raise InvalidArgument("it holds no codes")
    # A header may have a word such as "face", but nothing nearly as long as a code.
    longest = max(len(_digits(cell)) for row in sample[:SAMPLE_ROWS] for cell in row.cells)
    has_header = len(sample) > 1 and all(len(_digits(cell)) < longest / 2 for cell in sample[0].cells)
    has_header = has_header if options.header is None else options.header
    header = sample[0].cells if has_header else []
    columns = ColumnSample(CellKinds(), header, [row.cells for row in sample[has_header:]])
    metadata = columns.metadata(options.metadata)
    label = columns.one(options.label) if options.label else None
    free = [each for each in range(columns.count) if each != label and each not in metadata]
    codes = columns.find(options.columns) or [
        column
        for column in free
        if columns.keys[column] not in LABEL_NAMES
        and any(len(_digits(cell)) == longest > 0 for cell in columns.given(column))
    ]
    if len(codes) != 1:
        found = (
            f"the columns {listed([columns.titles[each] for each in codes])} hold" if codes else "none holds"
        )
        raise InvalidArgument(
            f"one column must hold the codes in hex, but {found} them: name it with --columns"
        )
    if label is None:
        others = [each for each in free if each not in codes and columns.given(each)]
        label = columns.label_among([each for each in others if len(others) == 1 or columns.is_text(each)])
    return ColumnRoles(sample[0].line * has_header, columns.titles, label, codes, [], metadata, False)


def _digits(cell: str) -> str:
    return code[1] if (code := CODE.fullmatch(cell)) else ""
