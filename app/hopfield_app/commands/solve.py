"""The command that solves a problem from a file, or finds a network's lowest energy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hopfield import Client, JobStatus, MaxCut, Problem, Solution, SolveOptions
from hopfield.call import LONG_TIMEOUT
from hopfield_app.commands.jobs import result_of
from hopfield_app.commands.options import AsJson, Seed, client_setting, number_list, path_setting
from hopfield_app.display.scripts import print_json
from hopfield_app.display.solutions import goal_of, show_solution, value_text
from hopfield_app.display.terminal import say, working
from hopfield_app.extras import needs
from hopfield_app.files.formats import DELIMITED, PLOTS, suffix
from hopfield_app.files.problems import ProblemFormat, read_problem
from hopfield_app.files.writing import check_target, whole_file

SEARCH = "The search"


def solve(
    client: Client,
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The problem.", readable=False, show_default=False)
    ] = None,
    format: Annotated[
        ProblemFormat | None,
        client_setting(
            "format", "maxcut, biqmac, qubo or mtx, if the file does not show it.", metavar="NAME"
        ),
    ] = None,
    maximize: Annotated[bool, client_setting("maximize", "Seek a QUBO's highest value.")] = False,
    network: Annotated[
        str | None,
        client_setting("network", "Instead of a file: seek this network's lowest energy.", metavar="NAME"),
    ] = None,
    out: Annotated[Path | None, path_setting("out", "Write the best states, as .csv, .tsv or .npy.")] = None,
    plot: Annotated[Path | None, path_setting("plot", "Plot the best value over time.")] = None,
    time_limit: Annotated[
        float | None, client_setting("time-limit", "How long to search (1).", SEARCH, metavar="SECONDS")
    ] = None,
    target_value: Annotated[
        float | None, client_setting("target-value", "Stop on reaching this value.", SEARCH, metavar="X")
    ] = None,
    runs: Annotated[
        int | None,
        client_setting("runs", "Anneal this many states, however long it takes.", SEARCH, metavar="N"),
    ] = None,
    sweeps: Annotated[
        int | None, client_setting("sweeps", "The length of a run.", SEARCH, metavar="N")
    ] = None,
    temperatures: Annotated[
        str | None, client_setting("temperatures", "A schedule of your own.", SEARCH, metavar="HOT,COLD")
    ] = None,
    keep: Annotated[
        int | None, client_setting("keep", "How many of the best states to return (1).", SEARCH, metavar="N")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Solve a Max-Cut or QUBO problem, by simulated annealing on all the workers.

    hopfield solve graph.txt --format maxcut --time-limit 3 --plot progress.png
    hopfield solve problem.qubo --maximize --out best.csv
    hopfield solve --network shapes --json
    """
    if (file is None) == (network is None):
        raise typer.BadParameter("give either a problem's FILE or --network NAME")
    if network is not None and (maximize or format):
        raise typer.BadParameter("--format and --maximize are for a FILE, and not for --network")
    for path, suffixes in (out, (*DELIMITED, ".npy")), (plot, PLOTS):
        if path:
            check_target(path, suffixes, [file] if file and file.exists() else [])
    options = SolveOptions(
        time_limit=time_limit,
        target=target_value,
        runs=runs,
        sweeps=sweeps,
        temperatures=number_list(temperatures, "--temperatures"),
        keep=keep,
        seed=seed,
    )
    with working("Reading"):
        problem = read_problem(file, format, maximize) if file else str(network)
    timeout = context.params["timeout"] or LONG_TIMEOUT + (time_limit or 0)
    solution = _solve_with_progress(client, problem, options, timeout)

    if out:
        _write_states(out, solution)
    if plot:
        with working("Plotting"), needs("cli"):
            from hopfield_app.display.plots import plot_solution

            plot_solution(solution, goal_of(problem)).save(plot)
    if as_json:
        print_json(solution.to_dict())
    else:
        show_solution(problem, solution)
        for path in filter(None, [out, plot]):
            say(f"Wrote {path}", "dim")


def _solve_with_progress(
    client: Client, problem: Problem | str, options: SolveOptions, timeout: float
) -> Solution:
    with working("Solving") as advance:

        def show(status: JobStatus) -> None:
            best = "" if status.best_value is None else f"best {value_text(status.best_value)}"
            advance(status.done, status.total, best)

        # A job would wait silently if there were no worker. A tiny call fails at once in that case.
        client.solve(MaxCut([(0, 1)]), runs=1, sweeps=1)
        return result_of(client.submit_solve(problem, **options), timeout, show)


def _write_states(path: Path, solution: Solution) -> None:
    """A table has a row for each variable, numbered as in its file, and a column for each state."""
    with whole_file(path) as file:
        if suffix(path) == ".npy":
            np.save(file, solution.states)
            return
        states = solution.states.reshape(len(solution.states), -1)
        titles: Sequence[str] = [
            "variable",
            "state",
            *(f"state {rank + 1}" for rank in range(1, len(states))),
        ]
        separator = "," if suffix(path) == ".csv" else "\t"
        table = np.column_stack([np.asarray(solution.variables), states.T])
        np.savetxt(file, table, "%d", separator, header=separator.join(titles), comments="")
