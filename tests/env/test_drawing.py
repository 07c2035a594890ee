import contextlib
import functools
import importlib
import io

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from PIL import Image


def aec_env(**arguments):
    pytest.importorskip("pettingzoo")
    return importlib.import_module("drunkard_env.pettingzoo").env(**arguments)


def test_the_text_shows_the_pot_the_decks_and_the_decision():
    env = gym.make("Drunkard-v0", render_mode="ansi")
    hands = [["9♠", "7♠", "7♥", "K♠", "6♦"], ["9♥", "7♦", "7♣", "A♠", "8♠"]]
    env.reset(seed=0, options={"hands": hands})
    assert env.render() == "\n".join(
        [
            "Trick 1, pot 6",
            "                 ┌───┐┌───┐┌───┐",
            "You     deck  2  │ 9♠││░░░││ 7♥│",
            "                 └───┘└───┘└───┘",
            "                 ┌───┐┌───┐┌───┐",
            "Seat 1  deck  2  │ 9♥││░░░││ 7♣│",
            "                 └───┘└───┘└───┘",
            "Tie: pick the card to play face up",
            "┌───┐┌───┐",
            "│ K♠││ 6♦│",
            "└───┘└───┘",
        ]
    )


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_hidden_cards_stay_hidden(mode):
    def drawn(face_down, deep, shown="J♠"):
        env = gym.make("DrunkardClassic-v0", render_mode=mode)
        env.reset(options={"hands": [["9♠", "6♠", shown], ["9♥", face_down, "J♥", deep]]})
        return env.render()

    assert np.array_equal(drawn("K♠", "A♠"), drawn("7♦", "8♣"))
    assert not np.array_equal(drawn("K♠", "A♠"), drawn("K♠", "A♠", shown="J♦"))


def test_human_mode_prints_at_every_step(capsys):
    env = gym.make("Drunkard-v0", render_mode="human")
    env.reset(seed=0)
    env.step(0)
    assert capsys.readouterr().out.count("Trick ") == 2


def test_drawing_leaves_the_game_alone():
    drawn, plain = gym.make("Drunkard-v0", render_mode="rgb_array"), gym.make("Drunkard-v0")
    drawn.reset(seed=1)
    plain.reset(seed=1)
    for action in range(9):
        assert drawn.render().shape == (384, 576, 3)
        assert data_equivalence(drawn.step(action), plain.step(action), exact=True)


def test_the_other_envs_draw_too():
    envs, table = (
        gym.make_vec("Drunkard-v0", 2, render_mode="ansi"),
        aec_env(variant="deck", ranks=13, render_mode="rgb_array"),
    )
    envs.reset(seed=0)
    table.reset(seed=0)
    assert ["You" in text for text in envs.render()] == [True, True]
    assert table.render().dtype == np.uint8


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
@pytest.mark.parametrize(
    "make",
    [
        functools.partial(gym.make, "Drunkard-v0"),
        functools.partial(gym.make_vec, "Drunkard-v0"),
        aec_env,
    ],
)
def test_human_mode_shows_the_ranks_where_the_output_lacks_the_suits(make, encoding):
    output = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(output):
        make(render_mode="human").reset(options={"hands": [["K♠", "6♥"], ["7♦", "8♣"]]})
    output.seek(0)
    assert ("│ K♠││ 7♦│" if encoding == "utf-8" else "? K??? 7??") in output.read()


def test_the_tabular_env_has_a_picture_of_one_size_for_each_state():
    env = gym.make("DrunkardTabular-v0", ranks=3, render_mode="rgb_array")
    env.reset(seed=0)
    pictures = set()
    for env.unwrapped.s in range(20):
        picture = env.render()
        assert (picture.shape, picture.dtype) == ((512, 592, 3), np.uint8)
        pictures.add(picture.tobytes())
    assert len(pictures) == 20


def test_record_video(tmp_path):
    pytest.importorskip("moviepy")
    env = gym.wrappers.RecordVideo(
        gym.make("Drunkard-v0", render_mode="rgb_array"), str(tmp_path / "videos")
    )
    env.reset(seed=0)
    for action in range(4):
        env.step(action)
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 5000


def test_a_notebooks_picture_is_from_the_games_own_seat():
    env = gym.make("Drunkard-v0", render_mode="rgb_array", seat=1)
    env.reset(seed=3)
    game = env.unwrapped.game()
    np.testing.assert_array_equal(Image.open(io.BytesIO(game._repr_png_())), env.render())
    assert game.resample(1)._repr_html_() is None
