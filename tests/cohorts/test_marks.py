import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ictal.cohorts.marks import Mark, labels_of
from ictal.cohorts.notes import Reading, Vocabulary
from ictal.evaluation.spans import as_spans, covered


def labels(notes):
    """``notes`` is like "10 sz onset; 50+5 seizure"."""
    marks = []
    for note in notes.split("; "):
        when, text = note.split(" ", 1)
        onset, _, length = when.partition("+")
        marks.append(Mark(float(onset), float(onset) + float(length or 0), Vocabulary().read(text), text))
    return labels_of(marks)


@pytest.mark.parametrize(
    ("notes", "seizures"),
    [
        ("10 Seizure; 20 eyes open; 50 END; 70 Seizure; 95 End of seizure", [(10, 50), (70, 95)]),
        ("10 sz onset; 50 sz end; 70 Seizure; 95 sz end", [(10, 50), (70, 95)]),
        ("50 SZ 1; 62 ictal rhythm spreads; 75 ictal pattern slows; 140 electrographic end", [(50, 140)]),
        ("50 sz onset; 60 push button; 70 HV end; 80 jerking; 140 EEG end", [(50, 140)]),
        ("900 EEG seizure onset; 910 clinical seizure onset; 960 seizure end", [(900, 960)]),
        ("50 sz onset; 500 seizure continues; 900 sz end", [(50, 900)]),
        ("50 sz onset; 100 clinical end; 140 electrographic end", [(50, 140)]),
        ("70 onset; 150 sz end", [(70, 150)]),
        ("70 EEG onset; 150 offset", [(70, 150)]),
        ("48 sz onset; 50+90 Seizure; 60 ictal spread; 140 sz end", [(50, 140)]),
        ("0 start; 50+20 Seizure; 3600 end", [(50, 70)]),
        ("0.5+599 @SeizuresProcessed(P14) v=1; 200+40 Seizure; 210+20 @SeizureDetected", [(200, 240)]),
    ],
)
def test_the_notes_of_one_seizure_make_one_and_leave_no_doubt(notes, seizures):
    assert (labels(notes).seizures, labels(notes).doubtful) == (tuple(seizures), ())


@pytest.mark.parametrize(
    ("notes", "seizures", "doubtful"),
    [
        ("50+20 Seizure?; 250+20 GTCS", [(250, 270)], [(50, 70)]),
        ("100 possible seizure", [], [(40, 400)]),
        ("100+20 @SeizureDetected", [], [(100, 120)]),
        ("70 onset; 150 offset", [], [(70, 370)]),
        ("50 sz onset; 140 sz over; 141 90 s seizure", [(50, 140)], [(141, 441)]),
        (
            "50 sz onset; 140 sz over; 141 90 s seizure; 200 sz onset; 500 sz over",
            [(50, 140), (200, 500)],
            [(141, 200)],
        ),
        ("50 SZ 1; 62 ictal rhythm spreads", [(50, 50)], [(50, 362)]),
        ("50 sz 1; 150 sz 2; 180 sz end", [(50, 50), (150, 180)], [(50, 150), (180, 350)]),
        ("5 sz; 900 sz onset; 960 sz end", [(5, 5), (900, 960)], [(5, 305)]),
        ("50 sz; 3000 END", [(50, 50)], [(50, 3000)]),
        ("10+0.5 seizure; 50+0.5 seizure end; 90+0.5 seizure", [(10, 50), (90, 90.5)], [(90.5, 390)]),
        ("1000 seizure end", [], [(400, 1010)]),
    ],
)
def test_what_the_notes_leave_open_is_doubtful(notes, seizures, doubtful):
    assert (labels(notes).seizures, labels(notes).doubtful) == (tuple(seizures), tuple(doubtful))


@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(st.integers(0, 2000), st.sampled_from([0, 1, 30]), st.sampled_from(Reading), st.sampled_from("ab"))
    ),
    st.randoms(),
)
def test_seizures_begin_and_end_at_notes_in_any_order_and_no_certain_note_is_background(notes, random):
    marks = [Mark(onset, onset + length, *rest) for onset, length, *rest in notes]
    found = labels_of(marks)
    assert found == labels_of(random.sample(marks, len(marks)))
    assert {edge for span in found.seizures for edge in span} <= {edge for mark in marks for edge in mark[:2]}
    assert not covered(as_spans(found.doubtful), as_spans(found.seizures)).any()
    for mark in marks:
        if mark.reading in (Reading.SEIZURE, Reading.START, Reading.DOUBTFUL):
            assert any(a - 10 <= mark.start_s <= b + 1 for a, b in (*found.seizures, *found.doubtful))
    if not {mark.reading for mark in marks} & {Reading.SEIZURE, Reading.START, Reading.END}:
        assert found.seizures == ()
