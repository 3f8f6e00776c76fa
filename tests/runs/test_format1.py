import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load, save

from ictal.errors import IctalError
from ictal.models import ESTIMATORS
from ictal.runs.format1 import _estimator
from ictal.runs.tree import from_tree, to_tree

FOLDER = Path(__file__).parents[1] / "saved_runs"


def opened(name, edit=lambda content: content, trusted=()):
    with ZipFile(FOLDER / name) as run:
        weights = load(run.read(path)) if (path := "run/model/0.safetensors") in run.namelist() else None
        tree = to_tree(_estimator(edit(run.read("run/model/0.skops")), weights), arrays := {})
    return from_tree(json.loads(json.dumps(tree)), load(save(arrays)), ESTIMATORS, trusted)


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.zip")))
def test_every_estimator_becomes_nodes_and_only_a_users_own_stays_with_skops(name):
    tree = json.dumps(to_tree(opened(name), {}))
    assert tree.count('"skops"') == name.startswith("own-")
    assert "ictal." not in tree


@pytest.mark.parametrize(
    "path", sorted(set(FOLDER.glob("*-table-*")) - set(FOLDER.glob("*tabpfn*"))), ids=lambda p: p.stem
)
def test_an_estimator_of_a_table_gives_the_probabilities_that_it_gave(path):
    with ZipFile(path) as run:
        expected = pd.read_csv(BytesIO(run.read("expected.csv"))).filter(like="p_")
    table = pd.get_dummies(pd.read_csv(FOLDER / "table.csv", index_col=0), prefix_sep="=", dtype=float)
    assert opened(path.name).predict_proba(table) == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_a_foreign_class_is_built_only_if_it_is_trusted():
    def with_another_class(content):
        with ZipFile(BytesIO(content)) as old, ZipFile(edited := BytesIO(), "w") as new:
            for name in old.namelist():
                renamed = old.read(name).replace(b'"LinearSVC"', b'"Namespace"')
                new.writestr(name, renamed.replace(b'"sklearn.svm._classes"', b'"argparse"'))
        return edited.getvalue()

    with pytest.raises(IctalError, match=r"does not know: argparse\.Namespace"):
        opened("own-table-linear_svc.zip", with_another_class)
    estimator = opened("own-table-linear_svc.zip", with_another_class, ["argparse.Namespace"])
    assert np.shape(estimator.estimator_.model.classifier_.coef_) == (1, 5)
