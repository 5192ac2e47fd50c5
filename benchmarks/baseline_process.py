"""The process that `baseline` starts, in which `coterie` is the earlier commit's.

It reads pickled requests from the standard input, and writes each answer to the standard output.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import coterie as co
from benchmarks.calls import coterie_runner
from benchmarks.measure import Timed, timed


def _answer(value: Any) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _serve() -> None:
    source, name, matrix, directed, threads = pickle.load(sys.stdin.buffer)
    if not Path(co.__file__).is_relative_to(source):
        raise ImportError(f"coterie came from {co.__file__}, not from {source}")
    if not hasattr(co, name):
        _answer(False)
        return
    call = coterie_runner(name, co.as_graph(matrix, directed=directed), threads)
    del matrix

    def run(seed: int) -> Timed:
        seconds, result = timed(call, seed)
        return Timed(seconds, result.labels if isinstance(result, co.Partition) else None)

    run(0)  # compiles
    _answer(True)
    while sys.stdin.buffer.peek(1):
        measure, *arguments = pickle.load(sys.stdin.buffer)
        _answer(measure(run, *arguments))


if __name__ == "__main__":
    _serve()
