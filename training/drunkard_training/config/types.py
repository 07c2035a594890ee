"""The types that options have, as read from text, and errors that name the option at fault."""

import dataclasses
import decimal
import re
import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pydantic
from pydantic import BeforeValidator, PlainSerializer, PlainValidator
from pydantic_core import ErrorDetails

from drunkard_env import Rules
from drunkard_env.checks import did_you_mean
from drunkard_training.config.reading import option_name, read_config, split_assignment

Value = TypeVar("Value")

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_RULE_TYPES = {field.name: field.type for field in dataclasses.fields(Rules)}
_MOST_DIGITS = 40
_MOST_ERRORS = 5
_UNCLEAR_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+|0\d\d")
"""10.000 is ten or ten thousand, and 024 is what a list makes of the end of 1,024."""
_THOUSANDS_WITH_COMMAS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_NUMBERS_WITH_COMMAS = re.compile(r"[\d.e-]+(, ?[\d.e-]+)+")


def read_whole(value: object) -> Any:
    """`1e6`, `1_000_000` and `1,000,000` as an int. Anything else is left to be refused."""
    if isinstance(value, str):
        return _whole_from_text(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _whole_from_text(text: str) -> int | str:
    if _UNCLEAR_THOUSANDS.fullmatch(text):
        raise ValueError(f"{text} is unclear: write thousands as in 10000, 10_000 or 1e4")
    digits = text
    if _THOUSANDS_WITH_COMMAS.fullmatch(text):
        digits = text.replace(",", "")
    try:
        number = decimal.Decimal(digits)
    except decimal.DecimalException:
        return text
    # The size is checked first, since making an int of 1e999999999 would take very long.
    if number.is_finite() and number.adjusted() < _MOST_DIGITS and number == int(number):
        return int(number)
    return text


def _refuse_truth(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {value}")
    return value


def _refuse_commas(value: object) -> object:
    if isinstance(value, str) and _NUMBERS_WITH_COMMAS.fullmatch(value):
        raise ValueError(f"{value} is unclear: write a list in brackets, a number without commas")
    return value


def _word(value: object) -> object:
    if isinstance(value, str):
        return option_name(value)
    return value


def _listed(value: object) -> object:
    if isinstance(value, list):
        return value
    return [_refuse_commas(value)]


def read_rules(options: object, base: Rules | None = None) -> Rules:
    """The rules that a config's section gives. What it leaves out is as in `base`."""
    if isinstance(options, Rules):
        return options
    if not isinstance(options, Mapping | None):
        raise ValueError(f"expected options such as 'players: 3', not {reprlib.repr(options)}")
    return Rules.from_options(_typed_rules(options or {}), base)


def _typed_rules(options: Mapping[str, object]) -> dict[str, object]:
    return {name: _typed_rule(name, given) for name, given in options.items()}


def _typed_rule(name: str, given: object) -> object:
    """A rule's value in its own type. What does not fit is left for `Rules` to refuse."""
    if _RULE_TYPES.get(name) is int:
        return read_whole(given)
    word = _word(given)
    if _RULE_TYPES.get(name) is bool and isinstance(word, str):
        return _TRUTHS.get(word, word)
    if name == "reorder" and (word is False or word in ("false", "no")):
        return "off"  # A tool that rewrites YAML turns `off` into `false`.
    return word


def rule_options(flags: Sequence[str] | None) -> dict[str, object]:
    """What `--rule KEY=VALUE` flags give, and nothing else."""
    return _typed_rules(dict(map(split_assignment, flags or ())))


def rules_from_flags(flags: Sequence[str] | None) -> Rules:
    """The default rules, changed by `--rule KEY=VALUE` flags."""
    return Rules.from_options(rule_options(flags))


Whole = Annotated[int, pydantic.Strict(), BeforeValidator(read_whole)]
Number = Annotated[float, BeforeValidator(_refuse_truth)]
Seed = Annotated[Whole, pydantic.Field(ge=0, lt=2**64), BeforeValidator(_refuse_commas)]
Word = Annotated[Value, BeforeValidator(_word)]
OneOrMore = Annotated[list[Value], BeforeValidator(_listed), pydantic.Field(min_length=1)]
RulesOption = Annotated[
    Rules,
    PlainValidator(lambda options: read_rules(options)),
    PlainSerializer(lambda rules: vars(rules).copy()),
]


class Options(pydantic.BaseModel):
    """A section of a config. Each field's docstring is its line in the config reference."""

    model_config = pydantic.ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, options: object) -> object:
        if isinstance(options, dict):
            for name in options:
                if name not in cls.model_fields:
                    raise ValueError(f"unknown option {name!r}.{cls._hint_for(name)}")
        return options

    @classmethod
    def _hint_for(cls, unknown: str) -> str:
        if "rules" in cls.model_fields and unknown in _RULE_TYPES:
            return f" Did you mean 'rules.{unknown}'?"
        all_options = f" The options are {', '.join(cls.model_fields)}."
        return did_you_mean(unknown, cls.model_fields) or all_options

    @classmethod
    def checked(cls, options: Mapping[str, object], source: str) -> Self:
        """These options, or a ValueError with a line for each fault, which starts with `source`."""
        try:
            return cls.model_validate(options)
        except pydantic.ValidationError as errors:
            lines = [f"{source}: {_explain(error)}" for error in errors.errors()[:_MOST_ERRORS]]
            raise ValueError("\n".join(lines)) from None

    @classmethod
    def load(
        cls, path: Path, overrides: Sequence[str] = (), keywords: Mapping[str, object] | None = None
    ) -> Self:
        """The checked options of a file, with the changes that `read_config` makes."""
        source = str(path)
        if overrides or keywords:
            source += " with your changes"
        return cls.checked(read_config(path, overrides, keywords), source)


def _explain(error: ErrorDetails) -> str:
    """The option's dotted name, and what is wrong with its value."""
    # People count the items of a list from 1.
    steps = [step + 1 if isinstance(step, int) else step for step in error["loc"]]
    place = ".".join(map(str, steps))
    if not place:
        return _problem(error)
    return f"{place}: {_problem(error)}"


def _problem(error: ErrorDetails) -> str:
    kind = error["type"]
    given = error["input"]
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    if given is None:
        return "it has no value; give one, or leave the option out"
    if kind == "too_long":
        return f"there are {len(given):,}; the limit is {error['ctx']['max_length']:,}"
    if kind == "too_short":
        return "the list is empty; give at least one"
    if kind == "model_type":
        return f"expected a name or options, not {reprlib.repr(given)}"
    if kind == "missing":
        return error["msg"]
    return f"{error['msg'].removeprefix('Input ')}, not {reprlib.repr(given)}"


def _check_version(version: int) -> int:
    if version not in (1, 2):
        raise ValueError(f"this release reads up to version 2, not {version}; a newer one may")
    return version


FormatVersion = Annotated[Whole, pydantic.AfterValidator(_check_version)]
