"""Minari's `DataCollector`, which needs JAX."""

import json

import gymnasium as gym
import minari
import pytest


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_it_stores_the_events_as_json(monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = gym.make("drunkard_env:Drunkard-v0", history="json", max_tricks=30)
    collector = minari.DataCollector(env, record_infos=True)
    plain = gym.make("Drunkard-v0", history=True, max_tricks=30)
    collector.reset(seed=0)
    expected = [plain.reset(seed=0)[1]["events"].tolist()]
    ended = False
    while not ended:
        collector.step(0)
        _, _, ended, _, info = plain.step(0)
        expected.append(info["events"].tolist())
    (episode,) = collector.create_dataset("drunkard/events-v0")
    assert [json.loads(text) for text in episode.infos["events"]] == expected
    assert len({len(events) for events in expected}) > 1
