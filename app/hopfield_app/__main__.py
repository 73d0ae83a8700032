"""The `hopfield` command."""

import io
import os
import sys
from collections.abc import Sequence

from hopfield import HopfieldError
from hopfield_app.extras import needs
from hopfield_app.failures import EXIT_CODES, FAILED, INTERRUPTED, PIPE_CLOSED
from hopfield_app.wording import printable


def run(arguments: Sequence[str]) -> int:
    """Runs a command and returns its exit code. A failure is one line on standard error."""
    try:
        with needs("cli"):
            from hopfield_app.commands import program
        code = program.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except HopfieldError as error:
        return _fail(str(error), EXIT_CODES.get(type(error), FAILED))
    except MemoryError:
        return _fail("there is not enough memory: split the input", FAILED)
    except OSError as error:
        _drop_output()
        return _fail(str(error), FAILED)
    return code


def _fail(message: str, code: int) -> int:
    print(f"hopfield: {printable(message)}", file=sys.stderr)
    return code


def _drop_output() -> None:
    """Points standard output at nothing, or Python would try to flush it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
