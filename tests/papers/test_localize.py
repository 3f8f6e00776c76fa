import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ictal.models.margins import COSTS
from ictal.text import BagOfNgrams, Cleaner

SMALL = {"preset": "paper", "paper_folds": 3, "paper_seeds": 2, "word2vec_epochs": 5, "bag_features": [50]}


@pytest.fixture
def table(descriptions):
    return pd.read_csv(descriptions)


def test_the_protocol_is_the_papers_and_leaves_the_headline_alone(localize, table, descriptions, request):
    table.loc[0, "text"] = "Mastica e deglutisce."
    run = localize(table, label="region,side", notes=descriptions.with_name("notes.csv"), **SMALL)
    assert (run.headline.model, run.headline.split) == ("phrases", "patient")
    assert run.results["classes"] == ["temporal", "extratemporal"]
    shuffled, unseen = (run.predictions.query(f"split == '{split}'") for split in ("paper", "paper_holdout"))
    assert shuffled["model"].nunique() == unseen["model"].nunique() == 12

    excluded = {0, *np.flatnonzero(table["text"].str.startswith("Crisi simile"))}
    assert set(shuffled["sample"]) | set(unseen["sample"]) == set(table.index) - excluded
    assert unseen["patient"].nunique() == 5 and not set(unseen["patient"]) & set(shuffled["patient"])

    ours = shuffled.query("target == 'region' and model == 'bag_rbf_svm'")
    rows = np.unique(ours["sample"])
    x = BagOfNgrams(50).fit_transform(list(map(Cleaner.of("it", "paper").clean, table["text"][rows])))
    y, medians = table["region"][rows].to_numpy(object), []
    for seed in (0, 1):
        splitter, scores = StratifiedKFold(3, shuffle=True, random_state=seed), []
        for train, test in splitter.split(x, y):
            z = StandardScaler().fit(x[train]).transform(x)
            said = GridSearchCV(SVC(), {"C": COSTS["rbf_svm"]}, cv=splitter).fit(z[train], y[train]).predict(z[test])
            assert ours[ours["repeat"] == seed]["predicted"].iloc[test].tolist() == said.tolist()
            scores.append(f1_score(y[test], said, average="weighted"))
        medians.append(np.median(scores))
    found = run.scores.query("target == 'region' and model == 'bag_rbf_svm' and metric == 'f1_weighted_median'")
    assert found["value"].item() == pytest.approx(np.mean(medians))

    sections = dict(re.findall(r"<h2>([^<]*)</h2>(.*?)</section>", run.report.read_text("utf-8"), re.DOTALL))
    assert sections["The paper’s protocol"].count("<img") == 4 + 2  # boxes, and confusion matrices
    assert "Checks of the word2vec embedding" in sections

    request.getfixturevalue("no_charts")
    again = localize(table, label="region,side", notes=descriptions.with_name("notes.csv"), jobs=2, **SMALL)
    pd.testing.assert_frame_equal(again.predictions, run.predictions, check_exact=True)


def test_texts_too_short_for_the_protocol_still_get_their_study(localize, table, no_charts):
    run = localize(table.assign(text=table["text"].str[-60:]), **SMALL)
    (finding,) = [finding for finding in run.findings if finding.code == "paper_not_run"]
    assert "paper_min_words = 0" in finding.message and run.headline.value is not None
    (paper,) = (one for one in run.results["analyses"] if one["name"] == "paper_localize")
    patients = table.drop_duplicates("patient")
    expected = pd.crosstab(
        patients["lobe"].fillna(patients["region"]), patients["side"], margins=True, margins_name="Total"
    )
    assert paper["patients"] == expected.to_dict("index")
