"""Command-line flags, made from a function's keyword options and its docstring."""

import argparse
import inspect
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import docstring_parser

from coterie.methods.registry import options_of


class _Numbers(argparse.Action):
    """Takes `10 24` and `10,24` alike."""

    def __call__(self, _parser: Any, parsed: Any, words: Any, _flag: Any = None) -> None:
        try:
            setattr(
                parsed, self.dest, tuple(map(self.const, " ".join(words).replace(",", " ").split()))
            )
        except ValueError:
            raise argparse.ArgumentError(
                self, f"{' '.join(words)!r} is not {'whole ' * (self.const is int)}numbers"
            ) from None


def number_or_auto(word: str) -> float | str:
    """Parse a resolution. The function's name is what argparse calls a bad one."""
    return word if word == "auto" else float(word)


def number_or_none(word: str) -> int | None:
    """Parse a limit, which `none` lifts."""
    return None if word.lower() == "none" else int(word)


def dashed(name: str) -> str:
    """Return a Python name as the command line spells it."""
    return name.replace("_", "-")


def summary_of(function: Callable[..., Any]) -> str:
    """Return the first line of a docstring."""
    return (inspect.getdoc(function) or "").partition("\n")[0]


def add_output_flag(parser: argparse.ArgumentParser, what: str, extensions: Iterable[str]) -> None:
    """Add `-o`."""
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help=f"Where to write {what}: {', '.join(extensions)}. May be repeated.",
    )


def outputs_in(parsed: argparse.Namespace, extensions: Collection[str]) -> list[str]:
    """Return the files of `-o` that have one of these extensions."""
    return [path for path in parsed.output if Path(path).suffix.lower() in extensions]


def add_flags(
    group: Any, *functions: Callable[..., Any], skipped: Collection[str] = ()
) -> list[str]:
    """Add a flag for each option, and return their names. One that is not given stays unset."""
    takers: dict[str, list[Callable[..., Any]]] = {}
    for function in functions:
        for name in options_of(function):
            if name not in (*skipped, "progress"):
                takers.setdefault(name, []).append(function)
    for name, (function, *others) in takers.items():
        option, text = options_of(function)[name], _helps(function).get(name, "")
        if type(option.default) in (int, float, str):
            is_shared = all(options_of(other)[name].default == option.default for other in others)
            whose = "" if is_shared else f" for {dashed(function.__name__)}"
            text += f" Default{whose}: {option.default}."
        group.add_argument(
            *[f"-{name}"] * (len(name) == 1),
            f"--{dashed(name)}",
            default=argparse.SUPPRESS,
            help=text.replace("%", "%%"),
            **_parsing(option),
        )
    return list(takers)


@cache
def _helps(function: Callable[..., Any]) -> dict[str, str]:
    documented = docstring_parser.parse(
        inspect.getdoc(function) or "", docstring_parser.Style.GOOGLE
    )
    return {option.arg_name: option.description or "" for option in documented.params}


def given(parsed: argparse.Namespace, names: Collection[str]) -> dict[str, Any]:
    """Return those of the named flags that the user gave."""
    return {name: value for name, value in vars(parsed).items() if name in names}


def _parsing(option: inspect.Parameter) -> dict[str, Any]:
    alternatives = [option.annotation, *get_args(option.annotation)]
    for alternative in alternatives:
        if get_origin(alternative) is Literal:
            return {"choices": get_args(alternative)}
    if Iterable[float] in alternatives:
        return {"action": _Numbers, "const": float, "nargs": "+", "metavar": "N"}
    if option.name == "resolution":
        return {"type": number_or_auto, "metavar": "N"}
    if tuple[int, int] in alternatives:
        return {"action": _Numbers, "const": int, "nargs": "+", "metavar": "N"}
    if bool in alternatives:
        return {"action": argparse.BooleanOptionalAction}
    if option.name in ("k", "min_size", "max_size") and option.default is None:
        return {"type": number_or_none, "metavar": "N"}
    if str not in alternatives:
        for number in (float, int):
            if number in alternatives or type(option.default) is number:
                return {"type": number, "metavar": "N"}
    return {}
