"""An earlier commit of coterie as a peer, in a process of its own that holds the graph."""

import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import coterie as co

FIRST_RELEASE = "d26ba91"
_REPOSITORY = Path(__file__).resolve().parent.parent

# `ask(measure, *arguments)` returns `measure(runner, *arguments)` from the other process.
Ask = Callable[..., Any]


@contextmanager
def baseline(
    commit: str | None, name: str, graph: co.Graph, threads: int | None
) -> Iterator[Ask | None]:
    """Start a commit's method and warm it up. Give `None` if there is no such commit or method."""
    if not commit or not (source := _source_of(commit)):
        yield None
        return
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.baseline_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=_REPOSITORY,
        env=os.environ | {"PYTHONPATH": str(source)},
    ) as process:

        def ask(*request: Any) -> Any:
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (BrokenPipeError, EOFError) as error:
                raise RuntimeError(f"{name} of {commit} failed") from error

        try:
            # A matrix keeps the order of the nodes, and a `Graph`'s fields differ between commits.
            if ask(source, name, graph.to_scipy(), graph.directed, threads):
                yield ask
            else:
                print(f"  Without {commit}: it has no {name}")
                yield None
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                process.stdin.close()


def _source_of(commit: str) -> Path | None:
    """Return a copy of a commit's `src`. It is kept, so that its kernels compile only once."""
    try:
        tree = _git("rev-parse", "--verify", "--end-of-options", f"{commit}:src").decode().strip()
    except FileNotFoundError, subprocess.CalledProcessError:
        print(f"  Without {commit}: git does not have it")
        return None
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "coterie-benchmarks")
    source = cache / tree
    if not source.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a copy under the final name.
        with tempfile.TemporaryDirectory(dir=cache) as draft:
            with tarfile.open(fileobj=io.BytesIO(_git("archive", tree))) as archive:
                archive.extractall(Path(draft, "src"), filter="data")
            Path(draft, "src").rename(source)
    return source


def _git(*words: str) -> bytes:
    return subprocess.run(["git", *words], cwd=_REPOSITORY, check=True, capture_output=True).stdout
