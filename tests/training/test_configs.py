from pathlib import Path

import numpy as np
import pytest

from drunkard_env import Rules
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.config.reading import BUNDLED, find_config
from drunkard_training.config.training import load_training_config, sweep_runs

PLAIN = "learning_rate: 0.0003\nsteps: 1000000\nrules:\n  reorder: 'off'\n  six_beats_ace: false\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text, *overrides, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return load_training_config(tmp_path / "mine.yaml", overrides)

    return from_text


@pytest.mark.parametrize("path", sorted(BUNDLED.rglob("*.yaml")), ids=lambda path: path.stem)
def test_bundled_configs_are_valid(path):
    config = (
        BenchmarkConfig.load(path)
        if path.stem.startswith("benchmark")
        else load_training_config(path)
    )
    assert config.format_version == type(config).model_fields["format_version"].default


def test_stored_configs_keep_their_meaning():
    stored = Path(__file__).parents[1] / "stored" / "configs"
    configs = {path.stem: load_training_config(path) for path in stored.iterdir()}
    assert {(config.network, config.sample) for config in configs.values()} == {("plain", False)}
    assert configs["ppo"] == load_training_config(find_config("plain_ppo"), ["format_version=1"])
    long = configs["house-last_with_cards-2"]
    assert (long.steps, long.n_steps, long.rules) == (32_000_000, 48, Rules())
    assert configs["house-last_with_cards-2-4x3"].rules == Rules(ranks=4, suits=3)


def test_a_grid_varies_options_together(load):
    grid = "grid:\n  gamma: [0.5, 1]\n  view, algorithm: "
    runs = sweep_runs(load(f"{grid}[[table, dqn], [open, a2c]]"), Path())
    assert [(run.gamma, run.view, run.algorithm) for _, (run,) in runs] == [
        (gamma, *pair) for gamma in (0.5, 1) for pair in [("table", "dqn"), ("open", "a2c")]
    ]
    with pytest.raises(ValueError, match="takes lists of 2 values"):
        sweep_runs(load(f"{grid}[table, dqn]"), Path())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\t\r\n"),
        PLAIN.replace(" ", "\xa0"),
        "learning_rate: 3e-4\nsteps: 1e6\nrules: {reorder: off, six_beats_ace: no}",
        "Learning-Rate: '3E-4'\nsteps: 1,000,000\nalgorithm: PPO\n"
        "rules: {Reorder: Off, six_beats_ace: FALSE}",
        "learning_rate: .0003 # slow\nsteps: 1_000_000\nrules: {variant: tie, six_beats_ace: off}",
    ],
)
def test_files_as_people_save_them(load, text, encoding):
    assert load(text, encoding=encoding) == load(PLAIN)


def test_set_overrides_the_file(load):
    config = load(PLAIN, "steps=2e3", "rules.variant=deck", "layers=[8, 4]", "opponent=High")
    assert (config.steps, config.rules.variant, config.layers, config.opponent) == (
        2000,
        "deck",
        [8, 4],
        ["high"],
    )
    assert not config.rules.six_beats_ace


@pytest.mark.parametrize(
    ("keywords", "text"),
    [
        ({"steps": 2e3, "layers": (8,), "algorithm": "PPO"}, "steps: 2000\nlayers: 8"),
        ({"steps": np.float32(9), "layers": np.array([8, 4])}, "steps: 9\nlayers: [8, 4]"),
        ({"gamma": np.float64(0.5), "anneal": np.False_}, "gamma: 0.5\nanneal: no"),
        ({"seeds": range(2), "seed": 2**64 - 1}, f"seeds: [0, 1]\nseed: {2**64 - 1}"),
        ({"opponent": Path("High"), "steps": "1e3"}, "opponent: high\nsteps: 1000"),
        ({"rules": Rules(players=3)}, "rules: {players: 3}"),
        ({"rules": {"reorder": False, "Players": 3.0}}, "rules: {reorder: off, players: 3}"),
        ({"grid": {"gamma": np.array([0.5, 1])}}, "grid: {gamma: [.5, 1]}"),
        ({"grid": {"rules.reorder": [False]}}, "grid: {rules.reorder: off}"),
    ],
)
def test_keywords_mean_what_the_file_would(load, tmp_path, keywords, text):
    (tmp_path / "empty.yaml").write_text("{}")
    config = load_training_config(tmp_path / "empty.yaml", keywords=keywords)
    assert config.first_difference(load(text)) is None
    assert config.first_difference(load(config.to_yaml())) is None
    assert config.first_difference(load("{}"))


def test_a_grids_values_keep_their_type_and_tell_configs_apart():
    one, other = (
        load_training_config(find_config("ppo"), keywords={"grid": {"gamma": [gamma]}})
        for gamma in (0.5, 0.6)
    )
    assert one.grid == {"gamma": [0.5]}
    assert one.first_difference(other) == "grid"


@pytest.mark.parametrize(
    "keywords", [{"steps": True}, {"gamma": True}, {"steps": 1.5}, {"learning_rate": lambda _: 1}]
)
def test_a_keyword_of_the_wrong_type_is_refused(keywords):
    with pytest.raises(ValueError, match=f"your changes: {next(iter(keywords))}: should be a"):
        load_training_config(find_config("ppo"), keywords=keywords)


@pytest.mark.parametrize(
    "change",
    [
        "seeds=42,123,456",
        "seed=42,123",
        "layers=64,64",
        "grid.steps=100,200",
        "steps=100.000",
        "steps=1.000.000",
        "layers=[1,024]",
        "rules.max_tricks=10.000",
    ],
)
def test_a_number_with_two_readings_is_refused(load, change):
    with pytest.raises(ValueError, match=f"{change.split('=')[0].split('.')[0]}.* is unclear"):
        load("{}", change)


def test_so_it_is_on_the_command_line(drunkard):
    assert "10.000 is unclear" in drunkard("simulate", "--games", "10.000", fails=True)
    assert "Games: 1,000 " in drunkard("simulate", "--games", "1,000")


def test_a_name_stays_as_it_was_typed(tmp_path):
    (tmp_path / "mine.yaml").write_text("agents: [1.10, 007, no, 2026-01-02]")
    agents = BenchmarkConfig.load(tmp_path / "mine.yaml").agents
    assert [entry.agent for entry in agents] == ["1.10", "007", "no", "2026-01-02"]


def test_merge_keys_yield_to_the_files_own_and_to_earlier_ones(load):
    config = load("seed: 1\n<<: [&base {steps: 1000, seed: 2}, {steps: 5, envs: 4}]")
    assert (config.seed, config.steps, config.envs) == (1, 1000, 4)


def test_the_resolved_config_reads_back_the_same(load):
    config = load(PLAIN, "opponent=[self, random]", "seeds=[1, 2]", "grid={rules.players: [2, 3]}")
    assert load(config.to_yaml()) == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lerning_rate: 1", "unknown option 'lerning_rate'. Did you mean 'learning_rate'"),
        ("sede: 1", "Did you mean 'seed'"),
        ("max_steps: 4", "'max_steps'. The options are"),
        ("rules: {deck: 52}", "unknown rule 'deck'. The rules are"),
        ("<<: 3", "line 1: .*for merging"),
        (f"layers: {[8] * 9}", "layers: there are 9; the limit is 8$"),
        ("players: 3", "Did you mean 'rules.players'"),
        ("rules: {player: 3}", "unknown rule 'player'.*'players'"),
        ("rules: {players: true}", "from 2 to 4, not 'true'"),
        ("seed: 1\nsteps: 5\nSeed: 2", "line 3: .*duplicate key 'seed'"),
        ("steps: 1.5", "steps: .*integer"),
        ("steps: 1e999999999", "steps"),
        ("steps:", "steps: it has no value"),
        ("learning_rate: nan", "finite"),
        ("learning_rate: 0,001", "learning_rate"),
        ("envs: 1e9", "envs: .*65536"),
        ("envs: 60000\nn_steps: 60000", "would take .* GB"),
        ("algorithm: dqn\nbuffer_size: 1e12", "buffer_size would take"),
        ("layers: [4096, 4096, 4096]", "weights"),
        ("head_start: [1, 0]", "head_start needs network: forecast"),
        ("seeds: [1, 1]", "twice"),
        ("format_version: 3", "version 2, not 3"),
        ("- a\n- b", "option: value"),
        ("steps: [1", "line 1: not valid YAML"),
        ("steps: !!python/object/apply:os.getpid []", "line 1: not valid YAML"),
        ("[a]: 1", "line 1: not valid YAML"),
        ("steps: &a [*a]", "steps: should be a valid integer"),
    ],
)
def test_errors_name_the_file_and_the_cause(load, text, message):
    with pytest.raises(ValueError, match=f"mine.yaml.*{message}"):
        load(text)
