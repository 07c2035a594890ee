"""Writing a class's marks: the spreadsheets, the saved games and the page."""

import re
from pathlib import Path
from typing import NamedTuple

import jinja2

from drunkard_env import Game
from drunkard_env.checks import printable
from drunkard_env.policies import AgentError
from drunkard_env.saved import game_text
from drunkard_training.benchmark.marking.run import Marks, Meeting, Settings, Tournament
from drunkard_training.benchmark.report import words
from drunkard_training.evaluation.ranking import aligned
from drunkard_training.evaluation.result import rules_line
from drunkard_training.output_folder import OutputFolder
from drunkard_training.spreadsheets import csv_bytes, csv_text
from drunkard_training.versions import versions

PAGE_FILE = "marks.html"
MARKS_FILE = "marks.csv"
STANDINGS_FILE = "standings.csv"

_GAMES = "games"
_OUR_GAME = re.compile(r"\d+-.*_(vs_\d+-.*|crash)\.(json|html)")
_LONGEST_NAME_IN_A_FILE = 24
_STANDINGS_COLUMNS = (
    *("rank", "agent", "loser_rate", "low", "high"),
    *("best_rank", "worst_rank", "games", "error"),
)


class Problem(NamedTuple):
    """What a student needs to mend an entry."""

    agent: str
    text: str
    traceback: str | None
    game_file: str | None


class HeadToHead(NamedTuple):
    """A meeting, as one of its two agents sees it."""

    loser_rate: float
    interval: tuple[float, float]
    game_file: str


class MarksWriter:
    """Writes one class's files to `folder`."""

    def __init__(self, marks: Marks, settings: Settings, folder: OutputFolder) -> None:
        self._marks = marks
        self._settings = settings
        self._folder = folder
        # The number keeps two names apart that differ only in what a file's name cannot hold.
        self._file_names = {
            name: f"{number}-{_fit_for_a_file(name)}"
            for number, name in enumerate(marks.comparison.agents, start=1)
        }

    def write(self, title: str) -> None:
        """Write the spreadsheets, the games, and the page under this title."""
        folder = self._folder
        tournament = self._marks.tournament
        folder.write_spreadsheet(
            folder.path / MARKS_FILE, csv_bytes(self._marks.comparison.to_csv())
        )
        if tournament:
            folder.write_spreadsheet(
                folder.path / STANDINGS_FILE, csv_bytes(_standings_csv(tournament))
            )
        else:  # It would show earlier results.
            folder.move_aside([folder.path / STANDINGS_FILE])
        self._write_games()
        folder.write(folder.path / PAGE_FILE, self._page(title))

    def problems(self) -> list[Problem]:
        """One for each entry that failed, against the opponent or in the round robin."""
        texts = {row.agent: row.error for row in self._marks.comparison.rows}
        if self._marks.tournament:
            tournament = self._marks.tournament
            texts |= {name: tournament.absent[name] for name in tournament.failures}
        problems = []
        for name, failure in self._failures().items():
            game_file = None
            if failure.game:
                game_file = self._crash_file(name)
            problems.append(Problem(name, str(texts[name]), failure.traceback, game_file))
        return problems

    def _failures(self) -> dict[str, AgentError]:
        if self._marks.tournament:
            return self._marks.failures | self._marks.tournament.failures
        return self._marks.failures

    def _meetings(self) -> list[Meeting]:
        if self._marks.tournament:
            return self._marks.tournament.meetings
        return []

    def _write_games(self) -> None:
        folder = self._folder
        for name, failure in self._failures().items():
            if failure.game:
                self._write_game(self._crash_file(name), game_text(failure.game), with_page=True)
        for meeting in self._meetings():
            # A page for every pair would take 50 MB in a class of thirty.
            with_page = self._leader() in (meeting.first, meeting.second)
            self._write_game(self._meeting_file(meeting), meeting.game, with_page)
        ours = [path for path in folder.path.glob(f"{_GAMES}/*") if _OUR_GAME.fullmatch(path.name)]
        folder.move_aside([path for path in ours if path not in folder.written])

    def _write_game(self, file: str, text: str, with_page: bool) -> None:
        path = self._folder.path / file
        self._folder.write(path, text)
        if with_page:
            self._folder.write(path.with_suffix(".html"), Game.load(path).to_html())

    def _leader(self) -> str | None:
        tournament = self._marks.tournament
        if tournament and tournament.places:
            return tournament.places[0].agent
        return None

    def _crash_file(self, name: str) -> str:
        return f"{_GAMES}/{self._file_names[name]}_crash.json"

    def _meeting_file(self, meeting: Meeting) -> str:
        first = self._file_names[meeting.first]
        second = self._file_names[meeting.second]
        return f"{_GAMES}/{first}_vs_{second}.json"

    def _head_to_head(self) -> dict[tuple[str, str], HeadToHead]:
        table = {}
        for meeting in self._meetings():
            rate = meeting.result.loser_rate
            low, high = meeting.result.interval
            file = self._meeting_file(meeting)
            table[meeting.first, meeting.second] = HeadToHead(rate, (low, high), file)
            table[meeting.second, meeting.first] = HeadToHead(1 - rate, (1 - high, 1 - low), file)
        return table

    def _page(self, title: str) -> str:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        comparison = self._marks.comparison
        return templates.get_template("marks.html.jinja").render(
            title=printable(title),
            comparison=comparison,
            tournament=self._marks.tournament,
            leader=self._leader(),
            head_to_head=self._head_to_head(),
            problems=self.problems(),
            settings=self._settings,
            rules_line=rules_line(comparison.rules),
            version=versions()["drunkard-env"],
            words=words,
        )


def standings_text(tournament: Tournament) -> str:
    """For a terminal."""
    table = [["", "agent", "games", "loser rate", "95% interval", "possible ranks"]]
    for place in tournament.places:
        low, high = place.interval
        figures = [f"{place.games:,}", f"{place.loser_rate:.2%}", f"{low:.2%} to {high:.2%}"]
        ranks = words.rank_range(place.best_rank, place.worst_rank)
        table.append([str(place.rank), place.agent, *figures, ranks])
    table += [["–", name, reason] for name, reason in tournament.absent.items()]
    return "\n".join(["Standings: each one's mean loser rate against the others.", *aligned(table)])


def _standings_csv(tournament: Tournament) -> str:
    records = []
    for place in tournament.places:
        low, high = place.interval
        records.append(place._asdict() | {"low": low, "high": high})
    records += [{"agent": name, "error": reason} for name, reason in tournament.absent.items()]
    rows = [[record.get(column) for column in _STANDINGS_COLUMNS] for record in records]
    return csv_text(_STANDINGS_COLUMNS, rows)


def _fit_for_a_file(name: str) -> str:
    """Only letters, digits and `_`, which every system takes and no shell reads as its own."""
    return re.sub(r"\W+", "_", name)[:_LONGEST_NAME_IN_A_FILE]
