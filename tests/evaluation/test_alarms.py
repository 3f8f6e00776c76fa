import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal.evaluation.alarms import AlarmRules, Watch, p_chance, raise_alarms, tally, totals
from ictal.evaluation.spans import as_spans, united

RULES = AlarmRules(horizon_s=300, occurrence_s=1800, refractory_s=1800)


def scored(alarms, onsets, recorded, labelled):
    """Everything in minutes."""
    watch = Watch(60 * np.array(onsets, float), 60 * as_spans(recorded), 60 * as_spans(labelled))
    return tally(60 * np.array(alarms, float), watch, RULES)


@pytest.mark.parametrize(("alarm", "caught"), [(64.9, False), (65, True), (80, True), (95, True), (95.1, False)])
def test_an_alarm_predicts_an_onset_from_5_to_35_minutes_later(alarm, caught):
    result = scored([alarm], [100], [(0, 200)], [])
    assert result.caught.tolist() == result.true.tolist() == [caught]


def test_a_warning_that_runs_into_a_gap_counts_for_its_recorded_part():
    # The warning runs from 55 to 85, and nothing was recorded from 60 to 80.
    result = scored([50], [], [(0, 60), (80, 140)], [(0, 60), (80, 140)])
    assert (result.warned_s, result.recorded_s) == (10 * 60, 120 * 60)
    assert totals([result])["false_alarms_per_hour"].tolist() == [[1, 2]]


def test_overlapping_warnings_count_their_time_and_their_seizure_once():
    result = scored([70, 80], [100], [(0, 200)], [(0, 10)])
    assert result.warned_s == 40 * 60
    assert (result.caught.sum(), result.true.sum(), result.false.sum()) == (1, 2, 0)


def test_an_alarm_near_the_end_is_false_and_warns_until_the_end():
    result = scored([110, 120], [], [(0, 120)], [(0, 120)])
    assert result.false.tolist() == [True, True]
    assert result.warned_s == 5 * 60


def test_a_day_worked_by_hand():
    recorded = [(0, 400), (460, 1000)]
    labelled = [(0, 210), (265, 295), (391, 400), (460, 610), (665, 695), (791, 1000)]
    result = scored([20, 200, 280, 395, 650, 698, 990], [300, 700], recorded, labelled)
    # Warnings: 25-55, 205-235, 285-315, 400-430 (a gap), 655-685, 703-733 and 995-1025 (cut at 1000).
    assert result.caught.tolist() == [True, False]
    assert result.false.tolist() == [True, True, False, True, True, True, True]
    found = {metric: parts[0, 0] / parts[0, 1] for metric, parts in totals([result]).items()}
    assert found == pytest.approx(
        {
            "sensitivity": 1 / 2,
            "false_alarms_per_hour": 6 / (940 / 60),
            "time_in_warning": 155 / 940,
            # On the ring of 638 min the alarms lie at 20, 200, 225, 244 and 628.
            "chance_sensitivity": (30 + 25 + 19 + 30 + 30) / 638,
        }
    )


@given(st.lists(st.tuples(st.integers(1, 40), st.booleans()), max_size=40), st.integers(1, 100))
def test_alarms_equal_those_of_a_device_that_sees_one_window_at_a_time(steps, refractory_s):
    times, high = np.cumsum([step for step, _ in steps]), np.array([high for _, high in steps], dtype=bool)
    expected, last = [], -np.inf
    for index, time in enumerate(times):
        if high[index] and time - last >= refractory_s:
            expected.append(index)
            last = time
    assert raise_alarms(times, high, refractory_s).tolist() == expected


def test_an_alarm_before_a_seizure_that_is_not_counted_is_not_false():
    watch = Watch(np.empty(0), as_spans([(0, 9000)]), as_spans([(0, 9000)]))
    assert tally(np.array([10.0, 5000]), watch, RULES, np.array([True, False])).false.tolist() == [False, True]


def test_chance_is_the_share_of_shifts_that_catch_as_many():
    one, other = (scored([80], [100], [(0, end)], [(0, end)]) for end in (600, 1500))
    assert one.turned().mean() == pytest.approx(one.by_luck, abs=1e-3) and one.by_luck == pytest.approx(30 / 600)
    assert p_chance([one, other]) == pytest.approx(2 * 30 / 600 * 30 / 1500, rel=0.03)


def test_a_cluster_of_seizures_under_one_stretch_of_high_risk_is_one_piece_of_luck():
    onsets, alarms = 300 + 40 * np.arange(5), np.arange(240, 500, 30)
    result = scored(alarms, onsets, [(0, 1000)], [(0, 1000)])
    assert result.caught.all() and (result.by_luck / 5) ** 5 < 0.01
    assert p_chance([result]) > 0.2


def test_without_seizures_there_is_no_test():
    assert p_chance([scored([80], [], [(0, 200)], [(0, 200)])]) is None


@pytest.mark.parametrize("every_min", [35, 60, 200])
def test_an_alarm_fired_blindly_does_not_beat_chance(every_min):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(60):
        onsets = 600 * np.arange(20) + rng.uniform(100, 500, 20)
        labelled = united(
            np.vstack([np.column_stack([[0, *onsets + 90], [*onsets - 90, 12_000]]), onsets[:, None] - [35, 5]])
        )
        result = scored(np.arange(0, 12_000, every_min), onsets, [(0, 12_000)], labelled)
        verdicts.append(p_chance([result]) < 0.05)
    assert np.mean(verdicts) <= 0.08
