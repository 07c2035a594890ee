import pytest

from drunkard_training.cli.app import main


@pytest.fixture
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cheap_curve(monkeypatch):
    """Measuring and drawing the curve take longer than a tiny run trains."""
    from matplotlib.figure import Figure

    monkeypatch.setattr("drunkard_training.plotting.curve_figure", lambda *_: Figure((0.1, 0.1)))
    monkeypatch.setattr("drunkard_training.learning.callback.CURVE_POINTS", 1)


@pytest.fixture
def drunkard(capsys, in_a_new_folder):
    """Run the command in a fresh folder. Returns what it printed, or with `fails` its error."""

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, printed.err)
        return f"{printed.err}{ended.value.code}" if fails else printed.out

    return run
