"""A file of another library is never opened. Its error has the lines that play it."""

import textwrap

import pytest
import torch

from drunkard_training import evaluate


def some_network():
    torch.manual_seed(0)
    return torch.nn.Linear(111, 9, bias=False)


def assert_advice_plays(file, **names):
    with pytest.raises(ValueError, match=f"{file} is no policy file") as error:
        evaluate(file)
    names["evaluate"] = lambda policy: names.update(result=evaluate(policy, games=10))
    exec(textwrap.dedent(str(error.value).partition("\n")[2]), names)
    network = some_network()
    own = evaluate(lambda seen: int(network(torch.as_tensor(seen)).argmax()), games=10)
    assert names["result"].outcomes.tricks.tolist() == own.outcomes.tricks.tolist()


@pytest.mark.parametrize("file", ["q.pt", "Q.PTH"])
def test_the_lines_for_a_torch_file_play_it(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(some_network().state_dict(), file)
    assert_advice_plays(file, torch=torch, network=torch.nn.Linear(111, 9, bias=False))


@pytest.mark.parametrize("file", ["q.pkl", "q.npy", "q.keras"])
def test_any_other_file_gets_such_lines_too(file, tmp_path):
    (tmp_path / file).write_bytes(b"\x80\x04N.")
    with pytest.raises(ValueError, match=r"(?s)is no policy file.*evaluate\(policy\)"):
        evaluate(tmp_path / file)
