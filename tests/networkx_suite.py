"""A pytest plugin for NetworkX's own tests: it records which of our functions gave an answer."""

import json
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from packaging.version import Version

from coterie.integrations import networkx as backend
from coterie_networkx import get_info

# Each of these expects what NetworkX's own random stream happens to give.
PINNED_TO_THE_STREAM = {
    "test_louvain.py::test_karate_club_partition": "the order of the communities for seed 2",
    "test_louvain.py::test_undirected_selfloops": "the order of the communities for seed 2",
    "test_louvain.py::test_none_weight_param": "the order of the communities for seed 2",
    "test_louvain.py::test_directed_partition": "the order of the communities for seed 123",
    "test_louvain.py::test_multigraph": "that seed 1234 gives two different weightings one result",
}
PINNED_FROM_3_7 = {
    "test_louvain.py::test_petersen": "which of several equal partitions a seed gives",
    "test_leiden.py::test_expected_stable_across_code_changes_cpm": "the local optimum of seed 3",
}

answered = Counter()


def counting(name, function):
    def run(*args, **options):
        result = function(*args, **options)
        answered[name] += 1
        return result

    return run


def pytest_collection_modifyitems(items):
    is_from_3_7 = Version(nx.__version__) >= Version("3.7")
    pinned = PINNED_TO_THE_STREAM | (PINNED_FROM_3_7 if is_from_3_7 else {})
    for name in get_info()["functions"]:
        setattr(backend, name, counting(name, getattr(backend, name)))
    for item in items:
        if reason := pinned.get(f"{item.path.name}::{item.name}"):
            item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


def pytest_sessionfinish():
    Path("answered.json").write_text(json.dumps(answered))
