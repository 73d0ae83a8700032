"""Puts the commands together, and runs one."""

import inspect
from collections.abc import Sequence

import typer

from hopfield_app.commands import change, demo, jobs, look, recall, service, solve, store, transfer
from hopfield_app.commands.file_options import FileOptions
from hopfield_app.commands.options import Command, connect, with_option_group
from hopfield_app.failures import UsageError

CLIENT_COMMANDS: dict[str, dict[str, Command]] = {
    "Store, recall and solve": {
        "store": store.store,
        "recall": recall.recall,
        "energy": recall.energy,
        "solve": solve.solve,
    },
    "Look": {"list": look.list_networks, "show": look.show, "evaluate": look.evaluate},
    "Manage": {
        "create": store.create,
        "forget": change.forget,
        "retrain": change.retrain,
        "delete": change.delete,
        "export": transfer.export_network,
        "import": transfer.import_network,
    },
    "Jobs": {"jobs": jobs.list_jobs, "delete-job": jobs.delete_job},
}
VARIABLES = "Each option can be set in the environment too: --tls-ca as HOPFIELD_TLS_CA, and so on."


def program() -> typer.Typer:
    app = typer.Typer(
        help="Hopfield associative memory: store patterns, and recall them from noisy or partial probes.",
        epilog=VARIABLES,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.command(help=_help(demo.demo), rich_help_panel="Run the service")(demo.demo)
    service.register(app)
    for panel, commands in CLIENT_COMMANDS.items():
        for name, command in commands.items():
            app.command(name, help=_help(command), epilog=VARIABLES, rich_help_panel=panel)(
                _with_shared_options(command)
            )
    return app


def run(arguments: Sequence[str]) -> int:
    """Leaves all failures to the caller, where Typer's own `main` would print and exit in its own way."""
    command = typer.main.get_command(program())
    try:
        with command.make_context("hopfield", list(arguments) or ["--help"]) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    except typer.TyperException as error:
        where = getattr(getattr(error, "ctx", None), "command_path", "hopfield")
        raise UsageError(f"{error.format_message().rstrip('.')} (see `{where} --help`)") from None
    return 0


def _with_shared_options(command: Command) -> Command:
    if "file_options" in inspect.signature(command).parameters:
        command = with_option_group(command, "file_options", FileOptions)
    return with_option_group(command, "client", connect)


def _help(command: Command) -> str:
    """A command's docstring is a sentence, and then examples that must keep their lines."""
    sentence, examples = inspect.cleandoc(command.__doc__ or "\n\n").split("\n\n")
    return f"{sentence}\n\n\b\nExamples:\n" + "\n".join(f"  {line}" for line in examples.splitlines())
