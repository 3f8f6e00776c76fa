import base64
import csv
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import ictal
from ictal import IctalError
from ictal.cohorts.simulate.descriptions import simulate_descriptions

pytestmark = pytest.mark.usefixtures("no_charts")

TEMPORAL = "Mastica e deglutisce ripetutamente, si tocca il viso. Riferisce déjà vu."
FRONTAL = "Pedalamento degli aaii; emette un urlo, vocalizza ad alta voce."


@pytest.fixture
def table(descriptions):
    return pd.read_csv(descriptions)


@pytest.fixture(scope="module")
def run(descriptions, tmp_path_factory):
    """Three labels, a stray name, markup and formulas, and a centre's word lists that are then deleted."""
    folder = tmp_path_factory.mktemp("study")
    table = pd.read_csv(descriptions).rename(columns={"patient": "Paziente", "text": "Descrizione"})
    table.loc[table["Paziente"] == table["Paziente"].mode()[0], "Descrizione"] += " Chiama Zwyxqvist."
    table["Descrizione"] = "=HYPERLINK(1) <script>alert(1)</script> " + table["Descrizione"]
    table["Paziente"] = table["Paziente"].replace({"p001": "=1+1", "p002": "<script>x</script>"})
    table.loc[3, "Descrizione"] = None
    table.to_csv(folder / "cohort.csv", index=False)
    (folder / "short.csv").write_bytes("Abbreviation;Meaning\r\nDJV;déjà vu\r\n".encode("cp1252"))
    (folder / "lemmas.csv").write_text("word,lemma\nstrillo,urlo\n")
    lists = {"abbreviations": folder / "short.csv", "lemmas": folder / "lemmas.csv"}
    columns = {"label": "region,lobe,side", "patient": "paziente", "text": "descrizione"}
    ictal.study("localize", folder, out=folder / "run", folds=3, repeats=1, jobs=1, **columns, **lists)
    for path in lists.values():
        path.unlink()
    return ictal.load(folder / "run")


def messages(findings, code):
    return " ".join(finding.message for finding in findings if finding.code == code)


def test_the_first_label_is_the_headline_and_empty_labels_sit_out_of_one_question(run, table):
    assert (run.headline.target, run.headline.split) == ("region", "patient") and run.headline.value > 0.8
    honest = run.predictions.query("split == 'patient'")
    assert honest["target"].value_counts().to_dict() == table.drop(3)[["region", "lobe", "side"]].count().to_dict()
    assert honest.groupby(["target", "patient"])["fold"].nunique().max() == 1
    assert "no `Descrizione`: 1 row (5)" in messages(run.findings, "excluded")
    assert "read as Italian" in messages(run.findings, "language")
    assert len(run.scores.query("level == 'patient' and metric == 'auc' and split == 'patient'")) == 3


def test_a_stray_name_and_whole_descriptions_stay_out_of_the_run(run, table):
    contents = [path.read_text("utf-8") for path in run.folder.rglob("*.*") if path.suffix != ".safetensors"]
    arrays = load_file(run.folder / "model" / "arrays.safetensors").values()
    contents += [array.tobytes().decode(errors="replace") for array in arrays if array.dtype.kind != "f"]
    images = [base64.b64decode(image).decode() for image in re.findall(r"base64,([^\"]+)", "".join(contents))]
    everything = re.sub(r"base64,[^\"]+", "", " ".join(contents + images)).lower()
    assert images and any(b"deglutisce" in path.read_bytes() for path in run.folder.glob("model/*"))
    assert not any(part in everything for part in ("zwy", "yxq", "xqv"))
    assert not any(text.lower() in everything for text in table["text"])


def test_markup_and_formulas_stay_text(run, tmp_path):
    page = run.report.read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;x" in page
    new = pd.DataFrame({"patient": ["=2+2", "@x"], "text": ["=" + TEMPORAL, "+<script>" + FRONTAL]})
    run.predict(new, tmp_path / "answers.csv")
    for path in (tmp_path / "answers.csv", run.folder / "predictions.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
        assert any(cell.startswith("'=") for cell in cells) and not any(re.match("[=+@]", cell) for cell in cells)


def test_predict_answers_every_question_and_quotes_what_pushed(run):
    answers = run.predict([TEMPORAL, FRONTAL])
    assert answers["predicted"].tolist() == ["temporal", "extratemporal"]
    assert answers["lobe_predicted"][1] == "frontal"
    assert (answers["side_p_left"] + answers["side_p_right"]).to_numpy() == pytest.approx(1)
    for text, answer in zip((TEMPORAL, FRONTAL), answers.itertuples(), strict=True):
        phrases = answer.phrases.split(" | ")
        assert all(phrase in text for phrase in phrases)
        for phrase in phrases:
            text = text.replace(phrase, "")
        column = f"p_{answer.predicted}"
        assert run.predict([text + " a letto"])[column][0] < getattr(answer, column)


def test_a_patients_seizures_combine_into_one_answer(run):
    new = pd.DataFrame({"Paziente": list("aaabc"), "Descrizione": [TEMPORAL, TEMPORAL, None, TEMPORAL, FRONTAL]})
    answers = run.predict(new)
    assert answers["patient_predicted"].tolist() == ["temporal"] * 4 + ["extratemporal"]
    combined = answers["patient_p_temporal"]
    assert combined[0] == combined[1] == combined[2] >= combined[3]
    assert pd.isna(answers["predicted"][2]) and "row 3" in messages(answers.attrs["findings"], "poor_quality")


def test_predict_says_when_it_knows_almost_no_word(run):
    answers = run.predict([TEMPORAL, "Der Patient schmatzt und nestelt an der Decke."])
    assert answers["known_words"].tolist() == [1, 0] and answers["note"].astype(bool).tolist() == [False, True]
    assert "(row 2)" in messages(answers.attrs["findings"], "poor_quality")


def test_text_files_are_read_like_rows(run, tmp_path):
    (tmp_path / "a.txt").write_bytes(TEMPORAL.replace(" ", "\r\n").encode("cp1252"))
    (tmp_path / "b.TXT").write_text(FRONTAL, "utf-16")
    (tmp_path / "table.txt").write_text(f"patient\ttext\nx\t{TEMPORAL}\ny\t{FRONTAL}\n", "utf-8")
    expected = run.predict([TEMPORAL, FRONTAL])["p_temporal"].tolist()
    folder = run.predict(tmp_path)
    assert folder["path"].tolist() == ["a.txt", "b.TXT"] and folder["p_temporal"].tolist() == expected
    assert "table.txt" in messages(folder.attrs["findings"], "excluded")
    assert run.predict(tmp_path / "a.txt")["p_temporal"].tolist() == expected[:1]
    assert run.predict(tmp_path / "table.txt")["p_temporal"].tolist() == expected


def test_a_centres_word_lists_travel_with_the_model(run):
    p = run.predict(["djv", "déjà vu", "strillo", "urlo", "qwerty"])["p_temporal"]
    fitted = run.model.targets[0].fitted
    of_no_words = fitted.probabilities(pd.DataFrame({"text": [""]}))[0, fitted.classes.index("temporal")]
    assert p[0] == p[1] > of_no_words > p[2] == p[3] and np.isnan(p[4])


def test_the_model_runs_without_the_text_extra(run, tmp_path):
    shutil.copytree(run.folder, tmp_path / "run")
    script = (
        "import sys; sys.modules.update(gensim=None, simplemma=None); import ictal; "
        f"print(ictal.load('run').predict([{TEMPORAL!a}])['p_temporal'][0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert float(printed) == run.predict([TEMPORAL])["p_temporal"][0]


def test_an_italian_excel_export_gives_the_same_result(localize, table, tmp_path):
    export = table.assign(text=table["text"].str.replace(" ", "\n", n=6).str.replace("'", "’"))
    export.to_csv(tmp_path / "export.csv", sep=";", encoding="cp1252", lineterminator="\r\n", index=False)
    pd.testing.assert_frame_equal(localize(tmp_path / "export.csv").predictions, localize(table, jobs=2).predictions)


@pytest.mark.parametrize(
    "pair", [("non risponde", "risponde"), ("gira a destra", "gira a sx"), ("urla poi cade", "cade poi urla")]
)
def test_negation_side_and_order_can_carry_the_answer(localize, pair):
    table = pd.DataFrame(
        {"patient": range(24), "text": [f"Il pz {text}" for text in pair] * 12, "region": list("ab") * 12}
    )
    assert localize(table).headline.value == 1


def test_with_nothing_planted_only_the_leaky_split_scores(localize, tmp_path):
    run = localize(simulate_descriptions(tmp_path / "null", patients=60, effect=0))
    leaky = run.scores.query("split == 'random' and level == 'sample' and metric == 'auc'")["value"].item()
    assert run.headline.p_chance > 0.05 and leaky > 0.7


def test_notes_reach_word2vec_from_training_patients_only(localize, table, tmp_path):
    tested = table["patient"] > "p030"
    rows = [
        (p, "Ebbe varicella." if p > "p030" else "Ebbe morbillo. Bravo, lobectomia temporale.")
        for p in table["patient"]
    ]
    pd.DataFrame([*rows, ("altro", "Rosolia.")], columns=["patient", "text"]).to_csv(
        tmp_path / "notes.csv", index=False
    )
    table = table.assign(split=np.where(tested, "test", "train"))
    run = localize(table, models="mean_rbf_svm", notes=tmp_path / "notes.csv", word2vec_epochs=3)
    words = ictal.load(run.folder).model.targets[0].fitted.estimator.text_.words_.split()
    assert "morbillo" in words and not {"varicella", "rosolia", "bravo", "lobectomia"} & set(words)
    assert "1 patient without descriptions" in messages(run.findings, "excluded")
    assert "altro" not in messages(run.findings, "excluded")
    assert run.predict([TEMPORAL])["p_temporal"].notna().all()


def test_the_wrong_language_and_unused_notes_are_pointed_out(localize, descriptions):
    run = localize(descriptions, language="en", notes=descriptions.with_name("notes.csv"))
    assert "look Italian" in messages(run.findings, "language") and "notes" in messages(run.findings, "unused_setting")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"text": "aura"}, {"language": None}, "--language it or --language en"),
        ({}, {"text": "referto"}, "no `referto` column"),
        ({"text": "12:30"}, {}, "the same in every row"),
        ({"text": None}, {}, "`text` is empty"),
        ({"text": "a " * 50_001}, {}, "row 1: the description has 100,001 letters"),
        ({}, {"models": "logistic"}, "takes features"),
    ],
)
def test_bad_input_names_its_remedy(localize, table, change, options, message):
    with pytest.raises(IctalError, match=message):
        localize(table.head(40).assign(**change), **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [("aass,arti\nxx,yy\n", "header row"), ("abbreviation,meaning\nxx,a\nXX,b\n", "both 'a' and 'b'")],
)
def test_a_faulty_word_list_is_refused(localize, table, tmp_path, content, message):
    (tmp_path / "own.csv").write_text(content)
    with pytest.raises(IctalError, match=message):
        localize(table, abbreviations=tmp_path / "own.csv")


def test_real_descriptions_are_localised(localize, data):
    run = localize(data / "semio2brain" / "descriptions.csv", patient="article", language="en", folds=5)
    assert run.headline.value >= 0.70 and run.results["n_patients"] == 288
