"""Gets a worker's kernels ready: the default network's at once, and the others behind its work."""

import atexit
import gc
import os
import subprocess
import sys
import threading

import structlog

from hopfield_core import file_lock, kernel_folder, load_kernels, warm_up, warm_up_default

MOST_COMPILERS = 3
_COMPILE = "import os; os.nice(19); from hopfield_core.warming import warm_up_others; warm_up_others({}, {})"

log = structlog.get_logger()


def prepare_kernels() -> None:
    """Returns once a default recall can run. A task that needs another kernel first compiles that one."""
    if not load_kernels():
        log.info("compiling the default network's kernels")
        threading.Thread(target=_prepare_others, daemon=True).start()
        warm_up_default()
    # Numba leaves many objects, and each full collection would stall the lanes to walk them.
    gc.freeze()


def _prepare_others() -> None:
    with file_lock(kernel_folder() / "background.lock"):
        if not load_kernels():
            log.info("compiling the other kernels in the background")
            _compile_on_spare_cores()
    warm_up()
    gc.freeze()
    log.info("all kernels are ready")


def _compile_on_spare_cores() -> None:
    """In processes of their own, since compiling here would hold the interpreter's lock."""
    count = max(1, min((os.cpu_count() or 1) - 1, MOST_COMPILERS))
    commands = [[sys.executable, "-P", "-c", _COMPILE.format(share, count)] for share in range(count)]
    # What these fail to compile, the worker compiles itself, and so reports the fault.
    compilers = [
        subprocess.Popen(each, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for each in commands
    ]
    for compiler in compilers:
        atexit.register(compiler.terminate)
    for compiler in compilers:
        compiler.wait()
