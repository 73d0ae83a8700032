"""Matches the columns of a table or data frame to a network's neurons, by their names."""

from collections.abc import Sequence

from hopfield.wire.errors import InvalidArgument, quoted

MOST_LISTED = 8


def column_order(
    columns: Sequence[str],
    names: Sequence[str],
    *,
    what: str = "its columns",
    mend: str = "pass a plain array",
    may_rename: bool = False,
) -> list[int] | None:
    """For each of the neurons' `names`, the index of its column. None if the columns stay as they are.

    Where either side has no names, the columns count by position. Case is ignored, unless it is all
    that tells two names apart. With `may_rename`, columns may go by other names, as long as none that
    has a neuron's name is out of its place. The refusal ends "or `mend` in the order ...".
    """
    own, wanted = list(columns), list(names)
    if not own or not wanted or own == wanted:
        return None
    if len({name.casefold() for name in wanted}) == len(set(wanted)):
        own, wanted = [name.casefold() for name in own], [name.casefold() for name in wanted]
        if own == wanted:
            return None
    place = {name: index for index, name in enumerate(own)}
    if len(own) == len(wanted):
        if len(place) == len(own) and place.keys() == set(wanted):
            return [place[name] for name in wanted]
        shared = place.keys() & set(wanted)
        if may_rename and all(a == b for a, b in zip(own, wanted, strict=True) if a in shared):
            return None
    odd = sorted(set(own).symmetric_difference(wanted)) or own
    raise InvalidArgument(
        f"{what} differ from the neurons' names in {_listed(odd)}: name them alike, "
        f"or {mend} in the order {_listed(names)}"
    )


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(map(quoted, names[:MOST_LISTED])) + more
