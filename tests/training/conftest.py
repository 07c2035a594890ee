import pytest

from drunkard_training.cli.app import main


@pytest.fixture
def drunkard(capsys, tmp_path, monkeypatch):
    """Run the command in a fresh folder. Returns what it printed, or with `fails` its error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, printed.err)
        return f"{printed.err}{ended.value.code}" if fails else printed.out

    return run
