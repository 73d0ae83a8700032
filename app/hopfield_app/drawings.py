"""Eight small pictures, for the demo and the examples."""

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


def drawings() -> Patterns:
    """The pictures, 8×8 and labelled, with ink as 1."""
    labels, *rows = (line.split() for line in DRAWN.strip().splitlines())
    pictures = [[[mark == "#" for mark in row] for row in picture] for picture in zip(*rows, strict=True)]
    return Patterns(np.array(pictures, np.int8), labels)
