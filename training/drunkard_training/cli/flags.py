"""The flags that commands of several files share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from drunkard_env.policies import AgentView

RuleFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="KEY=VALUE", help="A rule, such as players=3 or variant=tie. Repeatable."
    ),
]
TimeoutFlag = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Stop an agent that takes more processor time in all."),
]
MemoryFlag = Annotated[
    int | None, typer.Option(metavar="MB", help="Stop code that takes more. [default: 2000]")
]
ChdirFlag = Annotated[
    bool, typer.Option("--chdir/--no-chdir", help="Run each file of code in its own folder.")
]
ViewFlag = Annotated[
    str | None,
    typer.Option(
        help="What your code or model sees: memory, full_memory, forecast, table, events, open "
        "or tabular."
    ),
]


def read_view(flag: str | None) -> "AgentView | None":
    """The view that `--view` names, in any letter case."""
    from drunkard_env.checks import one_of
    from drunkard_env.policies.player import AGENT_VIEWS

    if not flag:
        return None
    return one_of("view", flag.lower(), AGENT_VIEWS)
