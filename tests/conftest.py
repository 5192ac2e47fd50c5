import gc
import os
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import coterie as co
from coterie.methods.registry import all_methods
from coterie.runtime.threads import Team

os.environ["MPLBACKEND"] = "agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("COTERIE_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# These import Dask, PyTorch or Playwright as they are collected.
HEAVY_PATHS = [
    "tests/test_dask.py",
    "tests/test_neural.py",
    "tests/test_report.py",
    "src/coterie/embeddings/neural",
]
NEURAL = [method.name for method in all_methods() if method.needs_torch]


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Leave out what needs Dask, a browser or PyTorch."
    )


def pytest_configure(config):
    if config.getoption("quick"):
        config.option.ignore = [
            *(config.option.ignore or []),
            *(config.rootpath / path for path in HEAVY_PATHS),
        ]


def is_heavy(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = [getattr(value, "__name__", value) for value in values]
    is_neural = any(name in NEURAL for name in names if isinstance(name, str))
    return is_neural or item.get_closest_marker("heavy")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if is_heavy(item)])
        items[:] = [item for item in items if not is_heavy(item)]


def pytest_sessionstart():
    # Numba and the test libraries make millions of lasting objects, which the garbage collector
    # would walk again and again.
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def installed_methods(pytestconfig):
    """The methods that `compare` may run. The quick tests act as if PyTorch were missing."""
    is_quick = pytestconfig.getoption("quick")
    with pytest.MonkeyPatch.context() as patch:
        if is_quick:
            patch.setattr(sys.modules[co.compare.__module__], "has_torch", lambda: False)
        yield [name for name in co.METHODS if not (is_quick and name in NEURAL)]


@pytest.fixture(scope="session", autouse=True)
def hot_functions(pytestconfig):
    """The quick tests compile whole searches only where a test asks, since each takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("quick"):
            patch.setattr("coterie.runtime.jit.CALLS_BEFORE_COMPILING", 10**9)
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("COTERIE_DATA"):
        pytest.skip("COTERIE_DATA does not name the folder of public graphs")
    return Path(os.environ["COTERIE_DATA"])


@pytest.fixture
def thread_counts(monkeypatch):
    """A list that gains, for each piece of shared work, the number of threads that ran it."""
    counts, share = [], Team.map

    def counting(team, work, task, items):
        threads = set()

        def recording(item):
            threads.add(threading.get_ident())
            return task(item)

        results = share(team, work, recording, items)
        counts.append(len(threads))
        return results

    monkeypatch.setattr(Team, "map", counting)
    return counts


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    """Let a test run as many threads as it asks for, however few cores the machine has."""
    monkeypatch.setattr("coterie.runtime.threads.usable_cores", lambda: 64)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="edges.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
