"""The benchmark's prediction for many cores."""

import pytest

from benchmarks import span
from coterie.runtime.threads import FINISHED, RELEASED

CLAIMED = 0


def test_a_log_is_cut_into_steps_at_each_serial_section():
    counters = [CLAIMED, FINISHED, CLAIMED, FINISHED, RELEASED, CLAIMED]
    steps = list(span.steps_of(4, counters, [0, 0, 3, 3, 8, 10, 10, 11]))
    assert steps == [span.Step(4, [0, 3, 5], 2), span.Step(4, [0, 1], 0)]


def test_the_prediction_is_brents_bound():
    steps = [span.Step(4, [2.0, 1.0, 1.0, 2.0], 3.0), span.Step(1, [5.0], 0.0)]
    found = span.predict(steps, between_steps=1.0, launches=0.5)
    assert (found.work, found.serial, found.barriers) == (15, 9, 1)
    assert (found.span, found.on_many_cores) == pytest.approx((11.5, 12.5), abs=1e-4)
