"""`drunkard train`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drunkard_training.cli.terminal import SchedulerFlag, SetFlags, WorkersFlag, progress_bar

if TYPE_CHECKING:
    from drunkard_training.learning.folder import RunFolder


def train(
    config: Annotated[
        str | None,
        typer.Option(help="A YAML file, or the name of a bundled one. [default: ppo.yaml]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. By default a new one in runs/.")
    ] = None,
    overrides: SetFlags = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the last checkpoint.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run in the folder.")
    ] = False,
    workers: WorkersFlag = None,
    scheduler: SchedulerFlag = None,
) -> None:
    """Train a policy, and say whether it beats random play."""
    from drunkard_training.learning import sweep
    from drunkard_training.learning.folder import RunFolder
    from drunkard_training.learning.opponents import load_opponents
    from drunkard_training.settings.reading import find_config
    from drunkard_training.settings.training import load_training_config

    if resume and overwrite:
        raise ValueError("--resume and --overwrite rule each other out")
    stored = RunFolder(out).config if resume and out and not config else None
    source = stored if stored and stored.exists() else find_config(config or "ppo.yaml")
    options = load_training_config(source, overrides or ())
    goes_on = resume or (options.is_sweep and not overwrite)
    folder = RunFolder(out) if out else RunFolder.default(source.stem, latest=True)
    if not (out or resume or overwrite or (options.is_sweep and folder.holds(options))):
        folder = RunFolder.default(source.stem, latest=False)
    if resume and not folder.config.exists():
        raise ValueError(f"there is no run to resume in {folder.path}")

    if options.is_sweep:
        settings = sweep.plan_sweep(options, source, folder)
        runs = [run for setting in settings for run in setting.runs]
    else:
        runs = [sweep.Run(options, load_opponents(options, source.parent), folder)]
    with folder.claim(options, goes_on, overwrite):
        try:
            with progress_bar() as report:
                if options.is_sweep or scheduler:
                    errors = sweep.finish_runs(runs, workers, scheduler, report)
                else:
                    from drunkard_training.learning.run import train as train_one

                    errors = {}
                    train_one(*runs[0], report)
        except (KeyboardInterrupt, OSError):
            print(
                f"Stopped. To go on, repeat the command with: --resume --out {folder.path}",
                file=sys.stderr,
            )
            raise
        print(f"The run is in {folder.path}")
        if options.is_sweep:
            for row in sweep.summarise(settings, errors, folder):
                print(_describe_setting(row))
        elif not errors:
            _print_result(folder, runs[0].opponents)
    if errors:
        raise ValueError(
            "\n".join(f"the run in {path} failed: {why}" for path, why in errors.items())
        )


def _print_result(folder: "RunFolder", opponents: dict[str, Any]) -> None:
    from drunkard_training.evaluation.result import Result
    from drunkard_training.settings.agents import label

    result = folder.read_result()
    policy = "the policy (cheats)" if result["view"] == "open" else "the policy"
    for opponent, met in result["opponents"].items():
        name = label(opponent, opponents.get(opponent))
        print(Result.from_json(met).sentence(policy, name))
        print(
            f"So {name} can be exploited by at least "
            f"{100 * met['exploited_by_at_least']:.1f} points."
        )
    print(Result.from_json(result).sentence(policy))


def _describe_setting(row: dict[str, Any]) -> str:
    name = ", ".join(f"{option}={value}" for option, value in row["setting"].items()) or "All runs"
    name += " (cheats)" if row["view"] == "open" else ""
    if not row["seeds"]:
        return f"{name}: no run finished."
    spread = "one seed, so no interval"
    if row["interval"]:
        low, high = row["interval"]
        spread = f"95% interval across {len(row['seeds'])} seeds {low:.2%} to {high:.2%}"
    return (
        f"{name}: mean loser rate {row['loser_rate']:.2%} against random play "
        f"({spread}; fair rate {row['fair_rate']:.2%})."
    )
