"""The agent in a student's folder is found, or the error gives the cause and the remedy."""

import zipfile
from pathlib import Path

import pytest

from drunkard_env.policies import submissions
from drunkard_env.policies.submissions import find_agent
from drunkard_training import evaluate

pytestmark = pytest.mark.usefixtures("in_a_new_folder")

PARTS = {"hw3.zip": "agent.py", "evaluations.npz": "results.npy"}
USUAL_PARTS = {".zip": "data", ".npz": "header.npy"}


def hand_in(files, folder="ann"):
    Path(folder).mkdir(exist_ok=True)
    for name in files.split():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        if path.suffix in USUAL_PARTS:
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr(PARTS.get(path.name, USUAL_PARTS[path.suffix]), "")
    return Path(folder)


@pytest.mark.parametrize(
    "files",
    [
        "agent.py model.zip train.py notes.ipynb",
        "hw3/src/Agent.PY policy.npz",
        "agent.py .old/agent.py __MACOSX/agent.py venv/pyvenv.cfg venv/lib/agent.py",
        "logs/best_model.zip logs/evaluations.npz train.py hw3.zip",
        "runs/a/policy.npz runs/a/model.zip runs/a/checkpoints/1.npz",
    ],
)
def test_the_first_of_these_files_is_the_agent(files):
    expected = Path("ann", files.split()[0])
    assert find_agent(hand_in(files)) == find_agent(expected) == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("", "no agent.py and no model, nor any other file. Put the code in"),
        ("mine.py weights.pt", "only mine.py, weights.pt. Put the code in a file agent.py"),
        ("a/agent.py b/Agent.py", r"2 files called agent.py: a.agent.py, b.Agent.py. Keep only"),
        ("one.zip old/two.npz", "2 models"),
        ("agent.ipynb", "agent.ipynb is a notebook.*defines `policy`"),
        ("hw3.zip", "hw3.zip is an archive.*Unpack it"),
        ("hw3.tar.gz", "hw3.tar.gz is an archive"),
        ("run.json checkpoints/1.npz", "not the folder of a finished run"),
    ],
)
def test_a_folder_with_no_single_agent(files, message):
    folder = hand_in(files)
    for route in (find_agent, evaluate):
        with pytest.raises(ValueError, match=message):
            route(folder)


@pytest.mark.parametrize(("file", "cause"), [("agent.ipynb", "a notebook"), ("hw3.zip", "archive")])
def test_a_file_that_packs_its_code(file, cause):
    path = hand_in(file) / file
    for route in (find_agent, evaluate):
        with pytest.raises(ValueError, match=cause):
            route(path)


def test_a_search_has_a_limit(monkeypatch):
    monkeypatch.setattr(submissions, "MAX_FILES", 2)
    with pytest.raises(ValueError, match="more than 2 files"):
        find_agent(hand_in("agent.py a b"))


def test_a_name_that_could_be_a_zip_or_a_folder():
    hand_in("mine.zip mine/tensorboard/events", ".")
    with pytest.raises(ValueError, match=r"mine\.zip is not a usable"):
        evaluate("mine")
    hand_in("mine/best_model.zip", ".")
    with pytest.raises(ValueError, match=r"could be .*mine\.zip or .*mine.best_model\.zip"):
        evaluate("mine")


def test_a_folder_with_the_name_of_a_bundled_agent():
    hand_in("agent.py", "ppo")
    with pytest.raises(ValueError, match="bundled:ppo"):
        evaluate("ppo")


def test_links_to_one_template_each_run_in_their_own_folder():
    template = Path("template.py").resolve()
    template.write_text("rank = int(open('rank.txt').read())\npolicy = lambda seen: rank")
    for student, rank in (("low", 0), ("high", 8)):
        folder = hand_in("", f"plays_{student}")
        (folder / "rank.txt").write_text(str(rank))
        try:
            (folder / "agent.py").symlink_to(template)
        except OSError:
            pytest.skip("this user may not make links")
        assert evaluate(folder / "agent.py", games=40) == evaluate(student, games=40)


def test_the_command_plays_a_folders_agent(drunkard):
    (hand_in("hw3/Agent.py") / "hw3/Agent.py").write_text("policy = lambda seen: 8")
    rate = evaluate("high", games=40).loser_rate
    assert f"ann has a loser rate of {rate:.2%}" in drunkard("evaluate", "ann", "--games", 40)
