"""Small pictures, for the demo and the examples."""

import numpy as np

from hopfield_app.files.patterns import Patterns

DRAWN = """
heart     house     arrow     tree      cat       note      anchor    moon
.##..##.  ...##...  ....#...  ...##...  #......#  ...#####  ...##...  ..####..
########  ..####..  ....##..  ..####..  ##....##  ...#####  .######.  .###....
########  .######.  #######.  .######.  ########  ...#...#  ...##...  ###.....
########  ########  ########  ..####..  #.####.#  ...#...#  ...##...  ###.....
.######.  .#....#.  #######.  .######.  ########  ...#...#  #..##..#  ###.....
..####..  .#.##.#.  ....##..  ########  ###..###  .###.###  #..##..#  ####...#
...##...  .#.##.#.  ....#...  ...##...  .######.  ####.###  ########  .######.
........  .######.  ........  ...##...  ..####..  .##.....  .######.  ..####..
"""
NEVER_STORED = """
chessboard  stripes   blank
##..##..    ##..##..  ........
##..##..    ##..##..  ........
..##..##    ##..##..  ........
..##..##    ##..##..  ........
##..##..    ##..##..  ........
##..##..    ##..##..  ........
..##..##    ##..##..  ........
..##..##    ##..##..  ........
"""


def drawings() -> Patterns:
    """Eight pictures to store, 8×8 and labelled, with ink as 1."""
    return _parsed(DRAWN)


def strangers() -> Patterns:
    """Pictures that are not among the eight."""
    return _parsed(NEVER_STORED)


def _parsed(side_by_side: str) -> Patterns:
    labels, *rows = (line.split() for line in side_by_side.strip().splitlines())
    pictures = [[[mark == "#" for mark in row] for row in picture] for picture in zip(*rows, strict=True)]
    return Patterns(np.array(pictures, np.int8), labels)
