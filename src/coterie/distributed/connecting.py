"""Get a Dask client, and check that its whole cluster runs the same version of coterie."""

import hashlib
import logging
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from coterie.core.wording import quoted
from coterie.runtime.cores import available_threads
from coterie.runtime.errors import CoterieError

# How long a scheduler may take to answer.
_CONNECT_SECONDS = 4
# Ctrl-C reaches local workers too. They ignore it, so that the client can close them quietly.
_LEAVE_CTRL_C_TO_THE_CLIENT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def client_for(client: Any, workers: int | None) -> Iterator[Any]:
    """Yield a Dask client, and close it afterwards unless it is the caller's."""
    try:
        from distributed import Client, LocalCluster, default_client
    except ImportError:
        raise CoterieError(
            "A cluster needs Dask; install coterie with its distributed extra "
            '(pip install ".[distributed]" in its folder).'
        ) from None

    if workers is not None:
        if client is not None:
            raise CoterieError("workers starts a cluster, so it cannot go with another one.")
        with (
            LocalCluster(
                n_workers=workers,
                threads_per_worker=max(available_threads() // workers, 1),
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                preload=[_LEAVE_CTRL_C_TO_THE_CLIENT],
                silence_logs=logging.CRITICAL,
            ) as local,
            Client(local, set_as_default=False) as new_client,
        ):
            yield new_client
    elif isinstance(client, str):
        import asyncio

        # asyncio.run needs a thread without an event loop, and a notebook's main thread has one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(lambda: asyncio.run(_check_scheduler_answers(client))).result()
        with Client(client, set_as_default=False) as new_client:
            yield new_client
    else:
        try:
            client = default_client() if client is None else client
        except ValueError:
            raise CoterieError(
                "There is no Dask client; pass client=, or workers= to start a local cluster."
            ) from None
        if not isinstance(client, Client) or client.status != "running":
            raise CoterieError(
                f"client must be an open Dask client or an address, not {quoted(client)}."
            )
        yield client


async def _check_scheduler_answers(address: str) -> None:
    """Raise unless a Dask scheduler answers at the address.

    Dask's client would wait for ever on a port that accepts the connection and stays silent.
    """
    import asyncio

    from distributed import Security, rpc

    try:
        arguments = Security().get_connection_args("client")
        async with (
            asyncio.timeout(_CONNECT_SECONDS),
            rpc(address, connection_args=arguments) as peer,
        ):
            if (await peer.identity())["type"] == "Scheduler":
                return
    except Exception:  # another kind of server may cause any error
        pass
    raise CoterieError(
        f"No Dask scheduler answers at {quoted(address)}; the address has the form tcp://HOST:8786."
    )


@cache
def source_digest() -> str:
    """Return a hash of the package's Python code that ignores the style of line endings."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()


def check_versions(client: Any) -> None:
    """Raise unless the scheduler and all workers run this very code."""

    # A nested function is pickled with its code, so it runs even where coterie is not installed.
    def version() -> tuple[str, str]:
        try:
            package = import_module("coterie")
        except ImportError:
            return "no coterie", ""
        connecting = sys.modules.get("coterie.distributed.connecting")
        return f"coterie {package.__version__}", getattr(connecting, "source_digest", str)()

    ours = version()
    found = {f"worker {address}": theirs for address, theirs in client.run(version).items()}
    for process, theirs in (found | {"scheduler": client.run_on_scheduler(version)}).items():
        if tuple(theirs) != ours:
            build = "another build of " if theirs[0] == ours[0] else ""
            raise CoterieError(
                f"The Dask {process} has {build}{theirs[0]}, and this program {ours[0]}; "
                "install the same version everywhere."
            )
