"""Checks of single options. Each refusal gives the valid values."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from corank._core.errors import InputError

DEFAULT_K = 20


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_whole(value: Any, option: str, low: int, high: int | None = None, reason: str = "") -> int:
    if not is_whole(value) or value < low or (high is not None and value > high):
        valid = f"of {low} or more" if high is None else f"from {low} to {high}"
        shown = value.item() if getattr(value, "shape", None) == () else value
        raise InputError(f"{option} must be a whole number {valid}{reason}; got {shown!r}.")
    return int(value)


def check_choice(value: Any, option: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.")
    return value


def as_several(value: Any) -> list[Any]:
    """One value or several, as a list."""
    several = isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "shape", None) != ()
    return list(value) if several else [value]


def check_local_k(local_k: Any, n: int, max_k: int | None) -> tuple[int, ...]:
    if local_k is None:
        return (min(DEFAULT_K, n // 2, max_k or n),)
    reason = f" for {n} points" if max_k is None else ", which is max_k"
    chosen = {check_whole(k, "local_k", 1, max_k or n - 1, reason) for k in as_several(local_k)}
    if not chosen:
        raise InputError("local_k is empty. Give at least one k, or None for the default.")
    return tuple(sorted(chosen))
