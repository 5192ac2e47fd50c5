"""What makes a kernel compile again, and what does not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from processes import python

import coterie as co
from coterie.runtime.jit import CALLS_BEFORE_COMPILING

pytestmark = pytest.mark.process

# The runtime alone, which starts sooner than the whole package, with two small kernels. The first
# depends on a function, a constant, a named tuple, its method and an intrinsic in other files.
FILES = {
    "__init__.py": "",
    "shapes.py": """
from typing import NamedTuple
from coterie.runtime.jit import inlined, with_methods
SCALE = 10
@with_methods
class Pair(NamedTuple):
    first: int
    second: int
    @inlined
    def extra(self):
        return 0
@inlined
def weighted(pair):
    "The docstring."
    total = pair.first * SCALE  # the comment
    return total + pair.second
""",
    "probe.py": """
from coterie.runtime.intrinsics import bit_count
from coterie.runtime.jit import kernel
from coterie.shapes import Pair, weighted
@kernel
def dependent(pair):
    return weighted(pair) + 100 * bit_count(7) + pair.extra()
@kernel
def unrelated():
    return 5
print(dependent(Pair(1, 2)), unrelated())
print(*(one.__name__ for one in (dependent, unrelated) if one.stats.cache_misses))
""",
}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "site" / "coterie"
    runtime = Path(co.__file__).with_name("runtime")
    shutil.copytree(runtime, folder / "runtime", ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def run(package, **environment):
    """Return the first kernel's value, and the kernels that were compiled."""
    settings = {"NUMBA_CACHE_DIR": package.parents[1] / "cache", "PYTHONDONTWRITEBYTECODE": 1}
    done = python("import coterie.probe", PYTHONPATH=package.parent, **settings | environment)
    values, compiled = done.stdout.splitlines()
    return int(values.split()[0]), compiled.split()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_only_the_kernels_that_depend_on_an_edit_compile_again(package):
    shapes, intrinsics = package / "shapes.py", package / "runtime" / "intrinsics.py"
    assert run(package) == (312, ["dependent", "unrelated"])
    edit(shapes, "the comment", "another comment\n")
    edit(shapes, "The docstring.", "Another docstring.")
    edit(shapes, "total", "subtotal")
    edit(package / "probe.py", "@kernel", "# A comment that moves the lines.\n@kernel")
    edit(intrinsics, "def _bit_count", "# A comment.\ndef _bit_count")
    assert run(package) == (312, [])
    for path, old, new, value in [
        (shapes, "SCALE = 10", "SCALE = 20", 322),
        (shapes, "+ pair.second", "- pair.second", 318),
        (shapes, "first: int\n    second", "second: int\n    first", 339),
        (intrinsics, "builder.ctpop(arguments[0])", "arguments[0]", 739),
    ]:
        edit(path, old, new)
        assert run(package) == (value, ["dependent"])
    assert len(list(package.parents[1].rglob("*.nbc"))) == 2
    edit(shapes, "return 0", "return 1")
    assert run(package) == (740, ["dependent"])


def test_a_hot_function_is_compiled_once_and_then_from_its_first_call(package):
    (package / "probe.py").write_text("""
import numpy as np
from coterie.runtime.jit import CALLS_BEFORE_COMPILING, compiled_when_hot, kernel
from coterie.runtime.threads import one_thread
@kernel
def fill(_counters, _worker, out):
    out[0] = 7
@compiled_when_hot
def allocating():
    out = np.zeros(1)
    one_thread().run(0, fill, out)
    return out[0]
kinds = [type(allocating()) for _ in range(CALLS_BEFORE_COMPILING + 1)]
print(kinds.count(float))  # only compiled code returns Python's own floats
print("fill" * len(fill.signatures))
""")
    assert run(package) == (1, ["fill"])
    assert run(package) == (CALLS_BEFORE_COMPILING + 1, [])


def test_damaged_entries_are_replaced_and_bounds_checks_have_their_own(package):
    everything = 312, ["dependent", "unrelated"]
    assert run(package, NUMBA_BOUNDSCHECK=0) == everything
    for entry in package.parents[1].rglob("*.nbc"):
        entry.write_bytes(entry.read_bytes()[:40])
    assert run(package, NUMBA_BOUNDSCHECK=0) == everything
    assert run(package, NUMBA_BOUNDSCHECK=1) == everything
    assert run(package, NUMBA_BOUNDSCHECK=0) == (312, [])


def test_every_kernel_has_the_same_fingerprint_in_every_process():
    code = """
import sys, coterie as co
from coterie.runtime.fingerprint import fingerprint
from coterie.runtime.kernel_cache import KernelCache
if sys.argv[1] == "after a run":
    co.leiden(co.datasets.karate())
modules = [module for name, module in sys.modules.items() if name.startswith("coterie.")]
values = [value for module in modules for value in vars(module).values()]
kernels = {one for one in values if isinstance(getattr(one, "_cache", None), KernelCache)}
print(*sorted(map(fingerprint, kernels)))
"""
    first, second = (
        python(code, when, PYTHONHASHSEED=seed).stdout.split()
        for seed, when in enumerate(["at once", "after a run"])
    )
    assert first == second
    assert len(set(first)) == len(first) > 50


def test_an_install_where_no_folder_is_writable(tmp_path):
    install = tmp_path / "site" / "coterie"
    shutil.copytree(Path(co.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the folders' places stop even the superuser.
    for folder in [install, *filter(Path.is_dir, install.rglob("*"))]:
        (folder / "__pycache__").touch()
    blocked = tmp_path / "blocked"
    blocked.touch()
    code = """
import logging, coterie as co
logging.basicConfig(level="INFO")
print(co.__file__, len(co.components([(0, 1), (2, 3)])))
"""
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    done = python(code, PYTHONPATH=install.parent, **homes)
    assert done.stdout == f"{install / '__init__.py'} 2\n"
    assert "on every run, because no cache folder is writable" in done.stderr
    assert not list(tmp_path.rglob("*.nbc"))


def test_switching_off_the_compiler_is_refused_in_one_sentence():
    done = subprocess.run(
        [sys.executable, "-m", "coterie", "detect", "karate"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT is set" in done.stderr
