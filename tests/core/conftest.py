import pytest
from numba.core import event

import hopfield_core


@pytest.fixture(scope="session")
def _warm():
    hopfield_core.warm_up()


@pytest.fixture(autouse=True)
def _only_the_warmed_types(_warm):
    """Numba compiles a kernel again for any argument of a new type, which would stall a call for seconds."""
    with event.install_recorder("numba:compile") as compilations:
        yield
    compiled = [each.data["dispatcher"].py_func for _, each in compilations.buffer]
    assert not [
        each
        for each in compiled
        if str(each.__module__).startswith(
            ("hopfield_core.engine", "hopfield_core.real", "hopfield_core.search")
        )
    ]
