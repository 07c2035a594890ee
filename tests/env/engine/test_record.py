"""The record's type lists the rules and the views' parts again. It must agree with both."""

import dataclasses
from typing import get_args

import numpy as np
import pytest

from drunkard_env import Rules, observation_layout
from drunkard_env._engine.record import GAME
from drunkard_env.layout import VIEWS, observation_size
from drunkard_env.rules import RANGES

pytestmark = pytest.mark.fast


def test_the_record_has_room_for_each_rule_and_for_no_other():
    rules = dataclasses.fields(Rules)
    assert set(GAME["rules"].names) == {rule.name for rule in rules}, "see RecordRules"
    for rule in rules:
        stored = GAME["rules"][rule.name]
        if rule.type is int:
            _, highest = RANGES[rule.name]
            assert np.iinfo(stored).max >= highest, rule.name
        elif rule.type is bool:
            assert stored == np.bool_, rule.name
        else:
            assert stored == np.dtype([(choice, np.bool_) for choice in get_args(rule.type)])


def test_the_record_has_one_start_for_each_part_of_every_view():
    largest = Rules(players=4, ranks=13)
    starts = {}
    for view in VIEWS:
        for name, part in observation_layout(largest, view).items():
            assert starts.setdefault(name, part.slice.start) == part.slice.start, name
            assert np.iinfo(GAME["part_at"][name]).max >= observation_size(largest, view)
    assert set(GAME["part_at"].names) == set(starts), "see PartStarts"
