"""What a tuner, and a person in a notebook, are told about a run."""

import csv
import shutil
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

import numpy as np
import pytest

from drunkard_env import Mix
from drunkard_training import evaluate, train
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.folder import read_curve
from tests.training.runs import ROOT, read

pytestmark = pytest.mark.usefixtures("in_a_new_folder", "cheap_curve")

STORED = ROOT / "tests" / "stored"
TINY = {"steps": 1024, "envs": 32, "n_steps": 16, "layers": [8], "evaluation_games": 100}


@pytest.fixture
def every_point(monkeypatch, cheap_curve):
    monkeypatch.setattr("drunkard_training.learning.callback.CURVE_POINTS", 20)


def tiny_run(**options):
    return train(**{"out": "run", "workers": 1} | TINY | options)


@pytest.mark.parametrize(
    ("trained_against", "measured_against"),
    [("heuristic", "heuristic"), (["self", "low", "high"], Mix(["low", "high"])), ("self", None)],
)
def test_the_result_is_against_the_runs_own_opponent(trained_against, measured_against):
    run = tiny_run(opponent=trained_against)
    assert run.result == evaluate(run.agent, games=100, opponent=measured_against)
    assert run.against_random == evaluate(run.agent, games=100)
    stored = read("run/result.json")
    assert stored["loser_rate"] == run.result.loser_rate
    assert stored["against_random"]["loser_rate"] == run.against_random.loser_rate
    assert str(run).count("Against random play") == 1


def test_so_is_a_sweeps():
    sweep = tiny_run(opponent="heuristic", seeds=[0])
    (run,) = sweep.runs
    with Path("run/summary.csv").open() as table:
        (row,) = csv.DictReader(table)
    assert float(row["loser_rate"]) == evaluate(run.agent, None, 100, 0, "heuristic").loser_rate
    assert float(row["loser_rate_against_random"]) == evaluate(run.agent, games=100).loser_rate
    assert row["against"] == run.result.opponent == "heuristic"
    assert "against heuristic" in str(sweep)


def test_a_stored_result_against_random_play_keeps_that_meaning():
    shutil.copytree(STORED / "run", "run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("[self]", "[heuristic]") + "buffer_size: 5\n")
    run = train(out="run", resume=True)
    stored = read(STORED / "run/result.json")["loser_rate"]
    assert run.against_random.loser_rate == stored < run.result.loser_rate
    assert read_curve(Path("run/curve.csv")) == read_curve(STORED / "run/curve.csv")


def test_each_point_of_the_curve_measures_the_policy_also_after_a_resume(every_point):
    """Far fewer steps than a game has, so the training games would tell nothing."""
    options = {"steps": 1536, "envs": 256, "n_steps": 2, "evaluation_games": 200}
    policies, told = {}, []
    for resume in (False, True, True):
        run = tiny_run(**options, resume=resume, callback=lambda *point: bool(told.append(point)))
        policies[read("run/result.json")["steps"]] = run.agent
    untrained, *curve = read_curve(Path("run/curve.csv"))
    assert (untrained.steps, list(policies)) == (0, [512, 1024, 1536])
    assert told == [(point.steps, point.loser_rate) for point in curve]
    seed = stream(0, "evaluation", 1)
    for steps, loser_rate in told:
        assert loser_rate == evaluate(policies[steps], games=20, seed=seed).loser_rate


@pytest.mark.parametrize(("answer", "steps"), [(0, 1024), ("", 1024), (np.False_, 512)])
def test_only_false_stops_a_run(answer, steps, every_point):
    tiny_run(evaluation_games=4, callback=lambda *_: answer)
    assert read("run/result.json")["steps"] == steps


def test_a_folder_named_tensorboard_is_not_taken_for_the_package(monkeypatch):
    """Without the package, Python imports such a folder as a module with nothing in it."""
    for name in list(sys.modules):
        if name.startswith(("tensorboard", "torch.utils.tensorboard")):
            monkeypatch.delitem(sys.modules, name)
    folder = module_from_spec(ModuleSpec("tensorboard", None, is_package=True))
    monkeypatch.setitem(sys.modules, "tensorboard", folder)
    assert tiny_run(steps=64, evaluation_games=4).result.games == 4
    assert not Path("run/tensorboard").exists()


def test_the_points_of_the_curve_lie_where_the_learning_happens(monkeypatch):
    monkeypatch.setattr("drunkard_training.learning.callback.CURVE_POINTS", 4)
    tiny_run(steps=64 * 4, envs=2, n_steps=2, evaluation_games=4)
    updates = [point.steps // 4 for point in read_curve(Path("run/curve.csv"))]
    assert updates == [0, 1, 8, 27, 64]


def test_the_curve_leaves_training_as_it_is(monkeypatch, every_point):
    Path("counts.py").write_text(
        "import itertools\nranks = itertools.cycle(range(9))\npolicy = lambda _: next(ranks)"
    )
    options = {"opponent": ["self", "counts.py"], "snapshot_steps": 512, "evaluation_games": 4}
    tiny_run(**options)
    monkeypatch.setattr("drunkard_training.learning.callback.CURVE_POINTS", 1)
    tiny_run(out="other", **options)
    assert [len(read_curve(Path(out, "curve.csv"))) for out in ("run", "other")] == [3, 2]
    assert Path("run/policy.npz").read_bytes() == Path("other/policy.npz").read_bytes()


def test_optuna_prunes_a_poor_trial(every_point):
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        def prune(steps, loser_rate):
            trial.report(loser_rate, steps)
            if trial.should_prune():
                raise optuna.TrialPruned

        opponent = trial.suggest_categorical("opponent", ["high", "heuristic"])
        run = tiny_run(out=opponent, opponent=opponent, evaluation_games=300, callback=prune)
        return run.result.loser_rate

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    for opponent in ("high", "heuristic"):
        study.enqueue_trial({"opponent": opponent})
    study.optimize(objective, n_trials=2)
    steps = [(trial.state.name, list(trial.intermediate_values)) for trial in study.trials]
    assert steps == [("COMPLETE", [512, 1024]), ("PRUNED", [512])]
    assert not Path("heuristic/result.json").exists()
    assert train(out="heuristic", resume=True).result.games == 300


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_a_finished_run_takes_more_steps_and_keeps_its_earlier_policy(kind):
    shutil.copytree(STORED / kind, "more")
    train(out="more", resume=True, steps=3072, workers=1)
    for policy in (STORED / kind).rglob("policy.npz"):
        folder = Path("more", policy.parent.relative_to(STORED / kind))
        assert read(folder / "result.json")["steps"] == 3072
        (kept,) = folder.glob("replaced/*/policy.npz")
        assert kept.read_bytes() == policy.read_bytes() != (folder / "policy.npz").read_bytes()
        first = read_curve(folder / "curve.csv")[0]
        assert first.steps == read(policy.parent / "result.json")["steps"]
    assert "steps: 3072" in Path("more/config.yaml").read_text()
    with pytest.raises(ValueError, match="another steps: 3072, not 2560"):
        train(out="more", resume=True, steps=2560)


def test_a_notebook_gets_the_curve_and_names_as_text():
    def opponent(observation):
        return 0

    opponent.name = "a<b>c"
    page = tiny_run(opponent=opponent, steps=64, evaluation_games=4)._repr_html_()
    assert "Against a&lt;b&gt;c" in page
    assert '<img src="data:image/png;base64,iVBOR' in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"buffer_size": 1000}, "buffer_size has no effect on ppo"),
        ({"algorithm": "a2c", "clip_range": 0.1}, "clip_range has no effect on a2c"),
        ({"algorithm": "recurrent_ppo", "network": "ranks"}, "network has no effect"),
        ({"grid": {"lstm_size": [64, 8]}}, "lstm_size has no effect"),
        ({"snapshots": 2}, "without self-play"),
        ({"config": "mine.yaml"}, "ent_coef has no effect on dqn"),
        ({"algorithm": "dqn"}, "DQN would learn nothing: its 1,024 steps"),
        ({"rules": {"variant": "classic"}}, "nothing to learn"),
        ({"rules": {"variant": "tie", "tie_break": "face_up"}}, "nothing to learn"),
        ({"seeds": [0], "callback": print}, "a callback follows one run"),
    ],
)
def test_a_run_that_cannot_do_what_was_asked_is_refused(options, message):
    Path("mine.yaml").write_text("algorithm: dqn\nent_coef: 0.1")
    with pytest.raises(ValueError, match=message):
        tiny_run(**options)
    assert not Path("run").exists()


def test_a_config_of_version_1_still_trains_with_an_option_that_has_no_effect():
    Path("old.yaml").write_text("format_version: 1\nbuffer_size: 1000")
    assert tiny_run(config="old.yaml", steps=64, evaluation_games=4).result.games == 4
    with pytest.raises(ValueError, match="lstm_size has no effect"):
        tiny_run(config="old.yaml", lstm_size=8)


def test_a_config_serves_another_algorithm_and_a_grid_several():
    assert tiny_run(config="plain_ppo", algorithm="a2c", steps=64).result.games == 100
    grid = {"algorithm": ["a2c", "ppo"]}
    assert len(tiny_run(out="sweep", grid=grid, clip_range=0.1, steps=64).runs) == 2
