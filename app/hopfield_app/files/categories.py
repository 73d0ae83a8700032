"""A column of text is a neuron for each of its categories, named `column=category`."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.cells import CellKind, CellKinds
from hopfield_app.files.numerals import shortest_texts
from hopfield_app.files.patterns import name_key

SIGN = re.compile(r"(?<=.)=(?=.)", re.DOTALL)
MOST_SIGNS_IN_TITLE = 8


@dataclass(frozen=True)
class NeuronColumn:
    """A column of a table of real values, and the neurons that stand for it."""

    title: str
    neurons: list[int] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    """One for each neuron. A column of numbers has none, and a single neuron."""

    @property
    def names(self) -> list[str]:
        return [f"{self.title}={category}" for category in self.categories] or [self.title]

    def neurons_of(self, texts: Iterable[str]) -> list[int | None]:
        """The neuron of each text's category, if it has one.

        Case is ignored, and TRUE is yes, unless that would leave a choice of categories.
        """
        exact = dict(zip(self.categories, self.neurons, strict=True))
        loose: dict[str | CellKind, int | None] = {}
        for category, neuron in exact.items():
            loose[loosely(category)] = None if loosely(category) in loose else neuron
        return [exact.get(text, loose.get(loosely(text))) for text in texts]

    def cells(self, states: Array) -> list[str]:
        """The column's text for each flat state. Of a mixture of categories, it is the strongest."""
        values = states[:, self.neurons]
        if not self.categories:
            return shortest_texts(values[:, 0])
        strongest = np.where(values.max(axis=1) > 0, values.argmax(axis=1), -1)
        cells: list[str] = np.array([*self.categories, ""], object)[strongest].tolist()
        return cells


def loosely(category: str) -> str | CellKind:
    """What two spellings of one category have in common."""
    text = unicodedata.normalize("NFKC", category).casefold().removesuffix(".")
    return kind if (kind := CellKinds()[text]) <= CellKind.ONE else text


def columns_of(names: Sequence[str], titles: Iterable[str] = ()) -> list[NeuronColumn]:
    """The columns that a network's neurons came from.

    A title may itself hold an equals sign, so the `titles` of a table at hand say where a name divides.
    """
    keys = set(map(name_key, titles))
    columns: dict[tuple[str, int | None], NeuronColumn] = {}
    for neuron, name in enumerate(names):
        signs = [sign.start() for sign in itertools.islice(SIGN.finditer(name), MOST_SIGNS_IN_TITLE + 1)]
        if not signs or name_key(name) in keys:
            columns[name, neuron] = NeuronColumn(name, [neuron])
            continue
        at = next((at for at in reversed(signs) if name_key(name[:at]) in keys), signs[0])
        column = columns.setdefault((name[:at], None), NeuronColumn(name[:at]))
        column.neurons.append(neuron)
        column.categories.append(name[at + 1 :])
    return list(columns.values())


def columns_in(names: Sequence[str], states: Array) -> list[NeuronColumn]:
    """As `columns_of`, but neurons whose flat `states` are no shares of one whole stay numbers."""
    columns = []
    for column in columns_of(names):
        shares = states[:, column.neurons]
        totals = shares.sum(axis=1)
        if column.categories and ((shares < 0).any() or (abs(totals - 1) > 1e-3).any()):
            columns += [NeuronColumn(names[neuron], [neuron]) for neuron in column.neurons]
        else:
            columns.append(column)
    return columns


def united(tables: Sequence[Sequence[str]]) -> list[str]:
    """The first table's names of neurons, with the categories that only the other tables have."""
    found: dict[str, set[str]] = {}
    for column in (column for names in tables for column in columns_of(names)):
        found.setdefault(name_key(column.title), set()).update(column.categories)
    columns = (
        NeuronColumn(each.title, categories=sorted(found[name_key(each.title)])) if each.categories else each
        for each in columns_of(tables[0])
    )
    return [name for column in columns for name in column.names]
