"""Ends work from another thread."""

import numpy as np

from .errors import Stopped


class Stop:
    """A flag that kernels poll. The call that finds it set raises `Stopped`."""

    __slots__ = ("flag",)

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        self.flag[0] = 1

    def is_set(self) -> bool:
        return bool(self.flag[0])

    def check(self) -> None:
        if self.flag[0]:
            raise Stopped("the work was stopped before it finished")
