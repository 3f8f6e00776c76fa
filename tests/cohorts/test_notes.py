"""The texts here, and their readings, are model-labelled."""

import tomllib
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ictal
from ictal.cohorts import notes
from ictal.cohorts.notes import Reading, Vocabulary

TEXTS = {
    "seizure": """
        crise n°2 | seizure during test | ictal segment | crisi in sonno |
        Seizure | sz | SZ #2 | sz_foc_ia | seizure1 | ｓｚ | GTCS | FBTCS | Seizure, no movement | fnsz | Absence |
        seizure with no motor signs | non-convulsive seizure | non motor seizure | seizure after waking | sz on |
        SZ EVENT # (PB SZ) | Z 2 MINUTE SEIZURE | ictal rhythm spreads | Seizure no. 3 | SZs | tonic-clonic |
        left temporal seizure | subclinical sz LAT1-2 | seizure over left temporal | Seizure, patient fine |
        seizure with postictal slowing | Seizure - Mario Rossi | patient having seizure | status epilepticus |
        seizure: stops breathing | HV induced absence | focal impaired awareness seizure | sz (typical) | crisi |
        Crisi focale | crisi tonico-clonica generalizzata | crise | Crises focales | crise généralisée | crisis |
        crisis focal con generalización | convulsión | Anfall | Anfälle | Krampfanfall | Anfallsmuster |
        fokaler Anfall | Grand-mal-Anfall | aanval | aanvallen | epileptische aanval""",
    "start": """
        Seizure start | sz_onset | SzOnset | SZSTART | sz onset #18 | SEIZURE #17 ONSET | eeg sz start | EEG onset |
        Z ELECTROGRAPHIC ONS | Seizure: onset | onset of left temporal seizure | inizio crisi | début de crise |
        debut crise | inicio de la crisis | Anfallsbeginn | Beginn des Anfalls | begin aanval | aanvalsbegin""",
    "end": """
        Seizure end | sz_offset | SzEnd | SZEND | End of seizure | sz off | Z SEIZURE OVER | seizure has ended |
        Seizure (end) | ictal rhythm stops | fine crisi | fine della crisi | fin de crise | fin de la crisis |
        Anfallsende | Anfall vorbei | einde aanval""",
    "possible start": """
        onset | clinical onset | AD1-3 onset | definite onset | esordio""",
    "possible end": """
        END | offset | EEG end | Z ELECTROGRAPHIC END | Z OVER | Z EVENT OVER | offset with attenuat | fine""",
    "doubtful": """
        seizure per mom | seizure 2 days ago |
        Seizure? | ?sz | possible seizure | r/o seizure | family thinks it was a seizure | seizure (probable) |
        seizure-like activity | cannot exclude seizure | seizure not ruled out | seizure vs artifact |
        seizure button | seizure or artifact | Patient Event | push button | PNES? | asked about seizures |
        seizure video | siezure | no clinical seizure, electrographic seizure | ?onset ?TT1 then PST |
        left arm jerking | aura | seizure end? | not responding seizure | Seizure - artifact | 0 seizures |
        sz yesterday | crisi dubbia | sospetta crisi | crise possible | suspicion de crise | ¿crisis? |
        posible crisis | fraglicher Anfall | V.a. Anfall | Anfallsverdacht | anfallsartig | Gelegenheitsanfall |
        mogelijke aanval | aanval?""",
    "detection": """
        @SeizureDetected(P14) p=0.949 | @Seizure | Seizure detected | auto seizure | Anfallserkennung""",
    "no seizure": """
        crisi non epilettica | crise non épileptique | nicht epileptischer Anfall |
        no seizure | No clinical seizures seen | not a seizure | seizure free | non-seizure | seizure: no |
        Seizures: none | non-epileptic seizure | pseudo-seizure | pseudoseizure | seizure ruled out |
        absence of seizures | no spikes or seizures | no evidence of seizure | push button, no seizure |
        nonseizure | NoSeizure | nessuna crisi | crisi psicogena | assenza di crisi | non è una crisi |
        aucune crise | pas de crise | absence de crise | sin crisis | no se observan crisis | kein Anfall |
        keine Anfälle | anfallsfrei | geen aanvallen | aanvalsvrij""",
    "unclear": """
        Z.n. Anfall | no further seizures |
        post-ictal | postictal slowing | pre seizure | post sz | after the seizure | dopo la crisi |
        après la crise | post-crisis | tras la crisis | nach Anfall | postiktal | na de aanval | size | napad | 发作 |
        17 | start""",
    "nothing": """
        Started Analyzer - XLEvent / ECG | trial onset |
        eyes open | interictal spike | anti-seizure drug given | seizure button test | seizure precautions |
        @SeizuresProcessed(P14) v=1 | history of seizures | Segment: REC START BP ALL EEG | A1+A2 OFF | +59.000000 |
        sleep onset | HV end | Photic 10 Hz | lights off | end of recording | Stimulus/S  1 | bckg | artifact |
        spike? | Sleep stage N2 | BAD_ACQ_SKIP | New Segment/ | occhi chiusi | crisi di pianto | yeux fermés |
        crise d'angoisse | ojos cerrados | Augen auf | Hustenanfall | Anfallskalender | ogen dicht | paniekaanval""",
}


@pytest.mark.parametrize("reading", TEXTS)
def test_each_text_has_its_reading(reading):
    read = {text: str(Vocabulary().read(text)) for text in map(str.strip, TEXTS[reading].split("|"))}
    assert {text: found for text, found in read.items() if found != reading} == {}


@settings(max_examples=200)
@given(
    st.sampled_from([text.strip() for name in ("seizure", "start", "end") for text in TEXTS[name].split("|")]),
    st.sampled_from(
        ["{}?", "?{}", "possible {}", "{} (unlikely)", "no {}", "r/o {}", "@{}", "fraglich {}", "{}, PNES"]
    ),
)
def test_doubt_denial_or_a_program_never_leaves_a_seizure(text, frame):
    assert Vocabulary().read(frame.format(text)) not in (Reading.SEIZURE, Reading.START, Reading.END)


@settings(max_examples=200)
@given(st.text(), st.lists(st.text(), max_size=2), st.booleans())
def test_any_text_has_a_reading_whatever_its_spaces(text, words, implied):
    vocabulary = Vocabulary(tuple(words))
    assert vocabulary.read(f"{text}  ", implied) is vocabulary.read(f"{text} ", implied)


def test_every_listed_word_has_a_class_and_every_seizure_word_names_one():
    for path in files("ictal.cohorts").joinpath("words").iterdir():
        language = tomllib.loads(path.read_text(encoding="utf-8"))
        assert set(language) <= set(notes._LETTERS)
        texts = [text.strip().replace("*", "e") for text in language["seizure"].split(",")]
        assert [text for text in texts if Vocabulary().read(text) is not Reading.SEIZURE] == []


def test_the_seizure_words_can_be_replaced():
    read = Vocabulary(("napad", "发作")).read
    texts = ["Napad ogniskowy", "napad end", "napad?", "发作", "发作开始", "seizure"]
    assert list(map(read, texts)) == ["seizure", "end", "doubtful", "seizure", "doubtful", "doubtful"]


@pytest.fixture
def inspected(tmp_path):
    from tests.edf_files import noise, write_edf

    notes = [
        (10, 0, "发作 开始"),
        (30, 0, "发作 结束"),
        (50, 5, "Seizure"),
        (60, 0, "Mrs Secret"),
        (61, 0, "Mrs Secret"),
    ]
    path = write_edf(tmp_path / "a.edf", signals=noise(2, 70), notes=notes)

    def inspect(table=None):
        (tmp_path / "mine.csv").write_text(table or "", encoding="utf-8")
        return ictal.inspect(path, note_readings=table and tmp_path / "mine.csv")

    return inspect


def test_inspect_lists_each_text_on_the_screen_only(inspected):
    found = inspected()
    assert ["unclear", "2", "Mrs", "Secret"] in [line.split() for line in str(found).splitlines()]
    assert "Secret" not in found.to_json() + repr(found.cohort)


@pytest.mark.parametrize("header", ["text;reading\n", "文本;含义\n", "", "Our notes\n\nText;Reading\n"])
def test_the_users_table_overrides_any_reading_in_any_language(inspected, header):
    found = inspected(f"{header}发作  开始;Start\n发作 结束;end\nSEIZURE;doubtful\n*;nothing\n")
    assert (found.recordings[0]["seizures"], found.recordings[0]["doubtful"]) == ([[10, 30]], [[50, 55]])
    assert ("Mrs Secret", "nothing", 2) in found.cohort.notes


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,reading\nsz,yes\n", "row 2: 'sz' is read as 'yes'"),
        ("text,reading\nsz,start\nSZ,end\n", "row 3.*both start and end"),
        ("a,b,c\n1,2,3\n", "needs two columns"),
    ],
)
def test_a_table_of_readings_that_cannot_be_right_is_refused(inspected, table, message):
    with pytest.raises(ictal.IctalError, match=message):
        inspected(table)
