"""The `hopfield` command, files and pictures, and `local()`: the whole service on one machine."""

from hopfield_app.files.loading import read_numbers
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.reading import read
from hopfield_app.stack.local import LocalClient, local

__all__ = ["LocalClient", "Patterns", "local", "read", "read_numbers"]
