"""Measurements of the product, beside its peers."""

import os

import numpy  # noqa: F401 - loads the OpenBLAS that is asked below
from threadpoolctl import threadpool_info

# faiss brings an older OpenBLAS, which falls back to a slow kernel on processors that it does not know.
# That would flatter us, so it is told the kernel that NumPy's has chosen.
for _library in threadpool_info():
    if _library["internal_api"] == "openblas":
        os.environ.setdefault("OPENBLAS_CORETYPE", _library["architecture"])
