"""How coterie is called. Earlier commits run this file too, so it uses only public names."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import coterie as co

# From a seed to a result.
Runner = Callable[[int], Any]

OPTIONS: dict[str, dict[str, Any]] = {"spectral": {"k": 10}, "genetic": {"time_limit": 2}}


def takes(name: str, option: str) -> bool:
    """Return whether a method or a building block has an option."""
    return option in inspect.signature(getattr(co, name)).parameters


def coterie_runner(name: str, graph: co.Graph, threads: int | None) -> Runner:
    """Return a runner that does nothing but the call."""
    wanted = {"threads": threads, "force": True} | OPTIONS.get(name, {})
    options = {option: value for option, value in wanted.items() if takes(name, option)}
    call = partial(getattr(co, name), graph, **options)
    return (lambda seed: call(seed=seed)) if takes(name, "seed") else (lambda _seed: call())
