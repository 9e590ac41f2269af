"""Give a command the flags that some dataclasses declare, and hand it those dataclasses filled in."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from corank._cli.console import plain_messages
from corank._core.options import Flag


def flags_of(group: Any) -> dict[str, tuple[Flag, Any]]:
    """Each field's flag and default."""
    return {each.name: (flag, each.default) for each in fields(group) if (flag := each.metadata.get("flag"))}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Errors end as one message. `given`, if the command takes it, is the names of the options that were given."""
    plain = dict(inspect.signature(command).parameters)
    wants_given = plain.pop("given", None)
    groups = {name: plain.pop(name).annotation for name in list(plain) if is_dataclass(plain[name].annotation)}
    flags = {name: declared for group in groups.values() for name, declared in flags_of(group).items()}

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: _value(arguments.pop(name), flag) for name, (flag, _) in flags.items()}
        given = {name: value for name, value in given.items() if value not in (None, [])}
        with plain_messages():
            for name, group in groups.items():
                arguments[name] = group(**{field: given[field] for field in flags_of(group) if field in given})
            command(**arguments, **({"given": set(given)} if wants_given else {}))

    parameters = [*plain.values(), *(_parameter(name, *declared) for name, declared in flags.items())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _parameter(name: str, flag: Flag, default: Any) -> inspect.Parameter:
    shown = "" if default in (None, ()) or flag.kind is bool else f" [default: {default}]"
    option = typer.Option(flag.name, metavar=flag.metavar, help=flag.help + shown, show_default=False)
    annotation = Annotated[flag.kind | None, option]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _value(given: Any, flag: Flag) -> Any:
    if not flag.any_case or given is None:
        return given
    return given.lower() if isinstance(given, str) else [each.lower() for each in given]
