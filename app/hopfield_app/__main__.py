"""The `hopfield` command."""

import sys

from hopfield import HopfieldError
from hopfield_app.extras import needs


def main() -> None:
    try:
        with needs("cli"):
            import typer

            from hopfield_app.commands import service
        app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
        service.register(app)
        app(prog_name="hopfield")
    except HopfieldError as error:
        sys.exit(f"hopfield: {error}")


if __name__ == "__main__":
    main()
