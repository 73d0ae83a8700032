"""The `hopfield` command, files and pictures, and `local()`: the whole service on one machine."""

from hopfield_app.stack.local import LocalClient, local

__all__ = ["LocalClient", "local"]
