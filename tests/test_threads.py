"""How many threads run, what they do when one fails, and what they sort together."""

import os

import joblib
import numpy as np
import pytest
from graphs import seeds

from coterie.runtime import cores, threads
from coterie.runtime.jit import kernel
from coterie.runtime.parallel_grouping import positions_by_label
from coterie.runtime.threads import FINISHED, PAST_ANY_END, Team, wait_until


@pytest.fixture
def machine(monkeypatch):
    """A function that gives the process 32 cores, a quota and some environment variables."""

    def set_up(quota, variables):
        monkeypatch.setattr(os, "process_cpu_count", lambda: 32)
        monkeypatch.setattr(threads, "usable_cores", cores.usable_cores)
        monkeypatch.setattr(joblib, "cpu_count", lambda: quota)
        for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
            monkeypatch.delenv(name, raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(f"{name}_NUM_THREADS", value)
        cores._cores_in_quota.cache_clear()

    yield set_up
    cores._cores_in_quota.cache_clear()


@pytest.mark.parametrize(
    ("quota", "variables", "expected"),
    [
        (32, {}, 32),
        (4, {}, 4),
        (32, {"OMP": "3"}, 3),
        (32, {"OMP": "6,2"}, 6),
        (32, {"NUMBA": "5"}, 5),
        (8, {"OMP": "64", "NUMBA": "7"}, 7),
        *((32, {"OMP": nonsense}, 32) for nonsense in ("", "0", "-1", "auto")),
    ],
)
def test_the_default_follows_the_quota_and_the_environment(machine, quota, variables, expected):
    machine(quota, variables)
    assert Team().size == expected


def test_a_given_number_overrides_the_environment_but_not_the_cores(machine):
    machine(4, {"OMP": "1"})
    assert (Team(8).size, Team(1000).size) == (8, 32)


@kernel
def wait_for_ever(counters):
    return wait_until(counters, FINISHED, 1)


@pytest.mark.parametrize("failing", [0, 2])
def test_waiting_threads_stop_when_another_fails(failing):
    outcomes = []

    def task(counters, worker):
        if worker == failing:
            raise MemoryError
        outcomes.append(wait_for_ever(counters))

    with Team(3) as team, pytest.raises(MemoryError):
        team.run(10**6, task)
    assert outcomes == [PAST_ANY_END] * 2


@seeds(2)
@pytest.mark.parametrize("label_count", [1, 7, 1024, 1025, 2049, 300_000])
@pytest.mark.parametrize("thread_count", [1, 3])
def test_positions_are_grouped_as_by_a_stable_sort(seed, label_count, thread_count):
    # Squaring makes some groups large and leaves others empty.
    labels = (np.random.default_rng(seed).random(400_000) ** 2 * label_count).astype(np.uint32)
    with Team(thread_count) as team:
        offsets, members = positions_by_label(team, labels, label_count)
    assert np.array_equal(members, np.argsort(labels, kind="stable"))
    assert np.array_equal(np.diff(offsets), np.bincount(labels, minlength=label_count))
