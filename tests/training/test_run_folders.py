import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from drunkard_agents.trained.files import parse_policy
from drunkard_training import train
from drunkard_training.config.wording import shell_word
from drunkard_training.learning.checkpoints import last_checkpoint
from drunkard_training.storage import GuardedFolder
from tests.training.runs import ROOT, read, tiny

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


def test_a_run_is_replaced_only_on_request(drunkard):
    def refusal(*flags):
        return drunkard("train", "--out", "run", *flags, fails=True)

    drunkard("train", "--out", "run", *tiny())
    assert "--overwrite" in refusal(*tiny(seed=1))
    assert "another seed: 0, not 1" in refusal("--resume", *tiny(seed=1))
    assert "typo" in refusal("--overwrite", *tiny(opponent="typo"))
    with GuardedFolder(Path("run")).claim():
        assert "in use" in refusal("--overwrite", *tiny())
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("steps: 2048", "steps: 4096"))
    assert "another steps: 2048, not 4096" in refusal("--resume")
    assert "config.yaml is in the way" in refusal("--overwrite", *tiny(seed=1))
    assert read("run/result.json")["seed"] == 0
    assert "no run to resume" in drunkard("train", "--out", "nowhere", "--resume", fails=True)


def test_a_python_caller_is_told_keywords_and_never_flags(drunkard):
    def refusal(*overrides, **options):
        with pytest.raises(ValueError, match=r"^(?!.*--)") as refused:
            train("ppo", *tiny()[1::2], *overrides, **{"out": "run"} | options)
        return str(refused.value)

    drunkard("train", "--out", "run", *tiny())
    assert "with resume=True, replace it with overwrite=True" in refusal()
    assert "Give resume=True" in refusal(resume=True, seed=1)
    assert "resume=True and overwrite=True" in refusal(resume=True, overwrite=True)
    assert "with overrides: unknown option" in refusal("sede=1")
    assert "the override seed" in refusal("seed=[")
    plant("mine", ["model.zip"])
    assert "in the way" in refusal(out="mine")


def test_a_stopped_run_says_how_to_go_on(drunkard, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("drunkard_training.learning.run.last_checkpoint", interrupt)
    with pytest.raises(KeyboardInterrupt) as stopped:
        train(out="my run")
    assert stopped.value.__notes__[0].endswith("resume=True, out='my run'")
    printed = drunkard("train", "--out", "my run", "--resume", fails=True)
    assert f"--resume --out {shell_word('my run')}" in printed


@pytest.mark.parametrize(
    ("word", "for_cmd", "for_sh"),
    [("my run", '"my run"', "'my run'"), ("a&b", '"a&b"', "'a&b'"), (r"a\b", r"a\b", r"'a\b'")],
)
def test_words_are_quoted_for_the_users_shell(word, for_cmd, for_sh):
    assert (shell_word(word, windows=True), shell_word(word, windows=False)) == (for_cmd, for_sh)


def test_a_users_own_folder_keeps_its_files(drunkard):
    text = "# mine\nsteps: 512\nenvs: 16\nevaluation_games: 100\n"
    Path("config.yaml").write_text(text)
    plant(".", FOREIGN)
    flags = ("train", "--config", "config.yaml", "--out", ".")
    drunkard(*flags)
    drunkard(*flags, "--overwrite")
    assert "in the way" in drunkard(*flags, "--overwrite", "--set", "seed=1", fails=True)
    assert are_intact(".", FOREIGN)
    assert Path("config.yaml").read_text() == text


@pytest.mark.parametrize(
    "name", ["config.yaml", "run.json", "model.zip", "result.json", "checkpoints/000000000001.npz"]
)
def test_a_file_in_the_way_stops_a_run_before_it_starts(drunkard, name):
    plant("out", [name])
    assert "in the way" in drunkard("train", "--out", "out", "--overwrite", *tiny(), fails=True)
    assert are_intact("out", [name])


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_released_folders_resume_and_can_be_replaced(drunkard, kind):
    shutil.copytree(STORED / kind, "resumed")
    shutil.copytree(STORED / kind, "replaced")
    drunkard("train", "--out", "resumed", "--resume", "--workers", 1)
    # The last digit of an interval depends on the platform's maths library.
    resumed, stored = (
        json.loads(
            Path(each, "result.json").read_bytes(), parse_float=lambda x: round(float(x), 10)
        )
        for each in ("resumed", STORED / kind)
    )
    assert resumed.items() >= stored.items()

    foreign = FOREIGN + (["jobs/setting-1-seed-0/notes.txt"] if kind == "sweep" else [])
    for folder in ("resumed", "replaced"):
        plant(folder, foreign)
        drunkard("train", "--out", folder, "--overwrite", *tiny(seed=1, steps=512))
        assert read(f"{folder}/result.json")["seed"] == 1
        assert are_intact(folder, foreign)
        assert {path.name for path in Path(folder).rglob("*.np*")} == {
            "policy.npz",
            "000000000512.npz",
        }


def test_a_released_run_opens_and_goes_on_from_its_checkpoint(drunkard):
    shutil.copytree(STORED / "run", "run")
    stored = read("run/result.json")
    assert f"{stored['loser_rate']:.2%}" in drunkard("evaluate", "run", "--games", stored["games"])
    Path("run/result.json").unlink()
    drunkard("train", "--out", "run", "--resume")
    assert read("run/result.json")["steps"] == stored["steps"]


@pytest.mark.parametrize("seeds", ["null", "[0]"])
def test_resuming_notices_an_opponent_whose_data_changed(drunkard, seeds):
    Path("reads_a_file.py").write_text(READS_A_FILE)
    Path("rank.txt").write_text("0")
    drunkard("train", "--out", "run", *tiny(opponent="reads_a_file:Mine", seeds=seeds))
    drunkard("train", "--out", "run", "--resume")
    Path("rank.txt").write_text("8")
    assert "has changed" in drunkard("train", "--out", "run", "--resume", fails=True)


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
