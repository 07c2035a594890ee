import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import filelock
import pytest

from drunkard_agents.trained.files import parse_policy
from drunkard_training import train
from drunkard_training.learning.checkpoints import last_checkpoint
from tests.training.runs import ROOT, read, tiny

pytestmark = pytest.mark.usefixtures("cheap_curve")

STORED = ROOT / "tests" / "stored"
FOREIGN = ["notes.txt", "checkpoints/other_model.pt", "jobs/slurm.sh", "tensorboard/PPO_1/events"]
READS_A_FILE = """
from pathlib import Path
class Mine:
    view = "table"
    def bind(self, rules):
        rank = int(Path("rank.txt").read_text())
        return lambda decisions: [rank] * len(decisions.offers)
"""


def plant(folder, names):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text("mine")


def are_intact(folder, names):
    return all(Path(folder, name).read_text() == "mine" for name in names)


def contents(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_run_is_replaced_only_on_request_and_then_kept_whole(drunkard, caplog):
    def refusal(*flags):
        return drunkard("train", "--out", "run", *flags, fails=True)

    drunkard("train", "--out", "run", *tiny())
    assert "--overwrite (in Python, resume=True or overwrite=True)" in refusal(*tiny(seed=1))
    assert "another seed: 0, not 1" in refusal("--resume", *tiny(seed=1))
    assert "typo" in refusal("--overwrite", *tiny(opponent="typo"))
    assert "rule each other out" in refusal("--resume", "--overwrite")
    with filelock.FileLock("run/.lock"):
        assert "in use" in refusal("--overwrite", *tiny())
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("seed: 0", "seed: 2"))
    assert "another seed: 0, not 2" in refusal("--resume")
    assert "no run to resume" in drunkard("train", "--out", "nowhere", "--resume", fails=True)

    before = contents("run")
    Path("run/.drunkard-files.json").write_text("damaged")
    drunkard("train", "--out", "run", "--overwrite", *tiny(seed=1))
    (kept,) = Path("run/replaced").iterdir()
    assert contents(kept) == before
    assert str(kept) in caplog.text
    assert read("run/result.json")["seed"] == 1


def test_a_stopped_run_says_how_to_go_on(drunkard, monkeypatch, caplog):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("drunkard_training.learning.run.last_checkpoint", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(out="my run")
    assert "resume=True and out='my run'" in caplog.text
    assert re.search("--resume --out ['\"]my run['\"]", caplog.text)


def test_a_users_own_folder_keeps_its_files(drunkard):
    text = "# mine\nsteps: 512\nenvs: 16\nevaluation_games: 100\n"
    Path("config.yaml").write_text(text)
    plant(".", FOREIGN)
    flags = ("train", "--config", "config.yaml", "--out", ".")
    drunkard(*flags)
    drunkard(*flags, "--overwrite")
    assert are_intact(".", FOREIGN)
    assert Path("config.yaml").read_text() == text


@pytest.mark.parametrize(
    "name", ["config.yaml", "run.json", "model.zip", "result.json", "checkpoints/000000000001.npz"]
)
def test_a_file_in_the_way_stops_a_run_before_it_starts(drunkard, name):
    plant("out", [name])
    assert "in the way" in drunkard("train", "--out", "out", *tiny(), fails=True)
    assert are_intact("out", [name])


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_stored_folders_resume_and_can_be_replaced(drunkard, kind):
    shutil.copytree(STORED / kind, "resumed")
    drunkard("train", "--out", "resumed", "--resume", "--workers", 1)
    # The last digit of an interval depends on the platform's maths library.
    resumed, stored = (
        json.loads(
            Path(each, "result.json").read_bytes(), parse_float=lambda x: round(float(x), 10)
        )
        for each in ("resumed", STORED / kind)
    )
    del stored["format_version"]
    now, then = (each.get("settings", [each])[0] for each in (resumed, stored))
    assert now.items() >= then.items()

    shutil.copytree(STORED / kind, "old")
    plant("old", FOREIGN)
    drunkard("train", "--out", "old", "--overwrite", *tiny(seed=1, steps=512))
    assert read("old/result.json")["seed"] == 1
    assert are_intact("old", FOREIGN)
    (kept,) = Path("old/replaced").iterdir()
    assert contents(kept) == contents(STORED / kind)


def test_a_summary_that_someone_has_edited_is_kept(drunkard):
    shutil.copytree(STORED / "sweep", "sweep")
    plant("sweep", ["summary.csv"])
    drunkard("train", "--out", "sweep", "--resume", "--workers", 1)
    assert "loser_rate" in Path("sweep/summary.csv").read_text()
    assert are_intact(*Path("sweep/replaced").iterdir(), ["summary.csv"])


def test_a_stored_run_opens_and_goes_on_from_its_checkpoint(drunkard):
    shutil.copytree(STORED / "run", "run")
    stored = read("run/result.json")
    assert f"{stored['loser_rate']:.2%}" in drunkard("evaluate", "run", "--games", stored["games"])
    Path("run/result.json").unlink()
    drunkard("train", "--out", "run", "--resume")
    assert read("run/result.json")["steps"] == stored["steps"]


def test_resuming_notices_an_opponent_whose_data_changed(drunkard):
    Path("reads_a_file.py").write_text(READS_A_FILE)
    Path("rank.txt").write_text("0")
    drunkard("train", "--out", "run", *tiny(opponent="reads_a_file:Mine", steps=64))
    drunkard("train", "--out", "run", "--resume")
    Path("rank.txt").write_text("8")
    assert "has changed" in drunkard("train", "--out", "run", "--resume", fails=True)


def test_resuming_goes_by_an_opponents_files_and_not_by_its_play(drunkard):
    """Its picks never repeat, and its helper lies outside its folder."""
    Path("theirs").mkdir()
    Path("theirs/agent.py").write_text(
        "import secrets, sys\nsys.path.append('..')\nfrom outside import RANK\n"
        "policy = lambda seen: RANK if secrets.randbelow(10) else secrets.randbelow(9)"
    )
    Path("outside.py").write_text("RANK = 0")
    options = tiny(opponent="theirs/agent.py", steps=64, evaluation_games=4)
    drunkard("train", "--out", "run", *options)
    Path("theirs/notes.txt").write_text("It does not read this.")
    drunkard("train", "--out", "run", "--resume")
    Path("outside.py").write_text("RANK = 8")
    assert "outside.py, a file of" in drunkard("train", "--out", "run", "--resume", fails=True)


def test_an_opponent_that_is_an_object_plays_no_sample_games(tmp_path):
    def opponent(observation):
        assert (tmp_path / "run.json").exists()
        return 0

    train("quick", *tiny(steps=64, evaluation_games=2)[1::2], out=tmp_path, opponent=opponent)
    assert read(tmp_path / "run.json")["opponents"] == {"opponent (Python object 1)": {}}


def test_a_locked_curve_does_not_end_the_run(drunkard, monkeypatch, caplog):
    def replace(path, target, unlocked=Path.replace):
        if target.name == "curve.csv":
            raise PermissionError(13, "Access is denied")
        return unlocked(path, target)

    with monkeypatch.context() as spreadsheet:
        spreadsheet.setattr(Path, "replace", replace)
        assert "Verdict" in drunkard("train", "--out", "run", *tiny(steps=4096))
    assert "curve.csv was not updated" in caplog.text
    drunkard("train", "--out", "run", "--resume")
    assert Path("run/curve.csv").read_text().splitlines()[-1].startswith("4096,")


def test_a_checkpoint_with_a_damaged_directory_yields_to_the_older_one(tmp_path):
    whole = (STORED / "run/checkpoints/000000002048.npz").read_bytes()
    (tmp_path / "000000002048.npz").write_bytes(whole)
    with zipfile.ZipFile(io.BytesIO(whole)) as archive, io.BytesIO() as content:
        with zipfile.ZipFile(content, "w") as reordered:
            for name in sorted(archive.namelist(), key=lambda name: name.startswith("model")):
                reordered.writestr(name, archive.read(name))
        damaged = bytearray(content.getvalue())
    # A longer comment on the last entry but one swallows the last.
    damaged[damaged.rindex(b"PK\x01\x02", 0, damaged.rindex(b"PK\x01\x02")) + 33] = 1
    arrays = len(last_checkpoint(tmp_path).model)
    (tmp_path / "000000004096.npz").write_bytes(damaged)
    assert len(last_checkpoint(tmp_path).model) == arrays


@pytest.mark.parametrize("damage", [b"('descr'", b"{'descr\n", b"{'dexcr'"])
def test_a_policy_with_a_damaged_array_header_is_refused_by_name(damage):
    content = io.BytesIO()
    with zipfile.ZipFile(STORED / "run/policy.npz") as whole, zipfile.ZipFile(content, "w") as new:
        for name in whole.namelist():
            new.writestr(name, whole.read(name).replace(b"{'descr'", damage))
    with pytest.raises(ValueError, match="mine is not a usable policy"):
        parse_policy(content.getvalue(), "mine")
