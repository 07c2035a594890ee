"""`drunkard mark` from top to bottom: check, play, write, and tell the user."""

import sys
from pathlib import Path

from drunkard_env.checks import printable, thread_count
from drunkard_training.benchmark.folder import CELLS_FOLDER
from drunkard_training.benchmark.marking.entries import entry_paths, is_one_submission, name_of
from drunkard_training.benchmark.marking.run import Marking, Settings
from drunkard_training.benchmark.marking.writing import (
    MARKS_FILE,
    PAGE_FILE,
    STANDINGS_FILE,
    MarksWriter,
    Problem,
    standings_text,
)
from drunkard_training.output_folder import OutputFolder
from drunkard_training.progress import progress_bar
from drunkard_training.store import Store


def mark_folder(
    folder: Path,
    out: Path | None,
    title: str | None,
    settings: Settings,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Mark a class, or one submission. The arguments are the flags of the command.

    Raises:
        ValueError: If an argument is wrong, or, once all files are written, if an entry failed.
    """
    out = out or Path(f"{folder.resolve().name}-marks")
    _check_places(folder, out)
    thread_count(workers, "--workers")
    paths = entry_paths(folder, out)
    marking = Marking(paths, settings)
    if folder.is_dir() and is_one_submission(folder):
        print(
            f"{name_of(folder)} has an agent right in it, so it is marked as one submission. "
            "If it is a class, move that file into a folder of its own."
        )
    output = OutputFolder(out)
    with output.claim():
        with progress_bar() as report:
            store = Store(out / CELLS_FOLDER, workers, scheduler, report)
            try:
                marks = marking.run(store)
            except KeyboardInterrupt:
                print("Stopped. The same command goes on from the finished rows.", file=sys.stderr)
                raise
        writer = MarksWriter(marks, settings, output)
        writer.write(title or name_of(folder))
        _check_spreadsheets(output, has_standings=marks.tournament is not None)
        store.end()
    print(marks.comparison)
    if marks.tournament:
        print(f"\n{standings_text(marks.tournament)}")
    problems = writer.problems()
    if len(paths) == 1 and problems:  # A class's tracebacks would bury its table.
        _tell_how_to_find(problems[0], out)
    print(f"\nThe page is {printable(str(out / PAGE_FILE))}")
    if problems:
        raise ValueError(f"{len(problems)} of {len(paths)} entries failed; their rows say why")


def _check_places(folder: Path, out: Path) -> None:
    if not folder.exists():
        raise ValueError(f"there is no folder {folder}")
    if out.resolve() == folder.resolve():
        raise ValueError("--out must be another folder, or its files would count as entries")


def _check_spreadsheets(output: OutputFolder, has_standings: bool) -> None:
    """One that a spreadsheet program has locked still holds earlier marks, which look like new."""
    names = [MARKS_FILE]
    if has_standings:
        names.append(STANDINGS_FILE)
    for name in names:
        if output.path / name not in output.written:
            raise ValueError(
                f"{output.path / name} does not have the new marks. Close it, and give the same "
                "command again: that goes on from the finished rows"
            )


def _tell_how_to_find(problem: Problem, out: Path) -> None:
    if problem.traceback:
        print(f"\n{problem.traceback.rstrip()}")
    if problem.game_file:
        path = out / problem.game_file
        print(
            "\nThe game is saved up to the pick that failed.\n"
            f"To watch it, open {printable(str(path.with_suffix('.html')))}\n"
            f"To make that pick again: drunkard_env.Game.load({path.as_posix()!r}).ask(policy)"
        )
