"""The types that options have, as read from text, and errors that name the option at fault."""

import contextlib
import dataclasses
import decimal
import re
import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pydantic
from pydantic import BeforeValidator, PlainSerializer, PlainValidator

from drunkard_env import Rules
from drunkard_env.checks import did_you_mean
from drunkard_training.config.reading import option_name, read_config, split_assignment

Value = TypeVar("Value")

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MOST_DIGITS = 40
_MOST_ERRORS = 5


def read_whole(value: object) -> Any:
    """`1e6`, `1_000_000` and `1,000,000` as an int. Anything else is left to be refused."""
    if isinstance(value, str):
        # 10.000 is ten or ten thousand, and 024 is what a list makes of the end of 1,024.
        if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+|0\d\d", value):
            raise ValueError(f"{value} is unclear: write thousands as in 10000, 10_000 or 1e4")
        grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", value)
        with contextlib.suppress(decimal.DecimalException):
            number = decimal.Decimal(value.replace(",", "") if grouped else value)
            if number.is_finite() and number.adjusted() < _MOST_DIGITS and number == int(number):
                return int(number)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _refuse_truth(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {value}")
    return value


def _refuse_commas(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[\d.e-]+(, ?[\d.e-]+)+", value):
        raise ValueError(f"{value} is unclear: write a list in brackets, a number without commas")
    return value


def _word(value: object) -> object:
    return option_name(value) if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [_refuse_commas(value)]


def read_rules(options: object, base: Rules | None = None) -> Rules:
    if isinstance(options, Rules):
        return options
    if not isinstance(options, Mapping | None):
        raise ValueError(f"expected options such as 'players: 3', not {reprlib.repr(options)}")
    return Rules.from_options(_typed_rules(options or {}), base)


def _typed_rules(options: Mapping[str, object]) -> dict[str, object]:
    types = {field.name: field.type for field in dataclasses.fields(Rules)}
    typed = {}
    for name, text in options.items():
        value = read_whole(text) if types.get(name) is int else _word(text)
        if isinstance(value, str) and types.get(name) is bool:
            value = _TRUTHS.get(value, value)
        # A tool that rewrites YAML turns `off` into `false`.
        is_off = name == "reorder" and (value is False or value in ("false", "no"))
        typed[name] = "off" if is_off else value
    return typed


def rule_options(flags: Sequence[str] | None) -> dict[str, object]:
    """What `--rule KEY=VALUE` flags give, and nothing else."""
    return _typed_rules(dict(map(split_assignment, flags or ())))


def rules_from_flags(flags: Sequence[str] | None) -> Rules:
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
    def _refuse_unknown(cls, options: Any) -> Any:
        for name in options if isinstance(options, dict) else ():
            if name not in cls.model_fields:
                hint = did_you_mean(name, cls.model_fields)
                if "rules" in cls.model_fields and name in vars(Rules()):
                    hint = f" Did you mean 'rules.{name}'?"
                known = f" The options are {', '.join(cls.model_fields)}."
                raise ValueError(f"unknown option {name!r}.{hint or known}")
        return options

    @classmethod
    def checked(cls, options: Mapping[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(options)
        except pydantic.ValidationError as errors:
            lines = [f"{source}: {_explain(error)}" for error in errors.errors()[:_MOST_ERRORS]]
            raise ValueError("\n".join(lines)) from None

    @classmethod
    def load(
        cls, path: Path, overrides: Sequence[str] = (), keywords: Mapping[str, object] | None = None
    ) -> Self:
        source = f"{path} with your changes" if overrides or keywords else str(path)
        return cls.checked(read_config(path, overrides, keywords), source)


def _explain(error: Any) -> str:
    place = ".".join(str(step + 1 if isinstance(step, int) else step) for step in error["loc"])
    message, given = str(error["msg"]), reprlib.repr(error["input"])
    if error["type"] == "value_error":
        message = message.removeprefix("Value error, ")
    elif error["input"] is None:
        message = "it has no value; give one, or leave the option out"
    elif error["type"] == "too_long":
        message = f"there are {len(error['input']):,}; the limit is {error['ctx']['max_length']:,}"
    elif error["type"] == "too_short":
        message = "the list is empty; give at least one"
    elif error["type"] == "model_type":
        message = f"expected a name or options, not {given}"
    elif error["type"] != "missing":
        message = f"{message.removeprefix('Input ')}, not {given}"
    return f"{place}: {message}" if place else message


def _check_version(version: int) -> int:
    if version not in (1, 2):
        raise ValueError(f"this release reads up to version 2, not {version}; a newer one may")
    return version


FormatVersion = Annotated[Whole, pydantic.AfterValidator(_check_version)]
