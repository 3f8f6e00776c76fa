import json
import shutil

import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer

import ictal
from ictal import IctalError
from ictal.runs.model import write_tree

pytestmark = pytest.mark.usefixtures("no_charts")


class Homemade(GaussianNB):
    pass


@pytest.fixture(scope="module")
def saved(make_table, tmp_path_factory):
    return ictal.study("classify", make_table(), out=tmp_path_factory.mktemp("run"), models="naive_bayes").folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "run")


@pytest.mark.parametrize("name", ["model/arrays.safetensors", "model/model.json", "results.json"])
@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_a_damaged_file_is_named(folder, name, damage):
    path = folder / name
    path.write_bytes(path.read_bytes()[:200]) if damage == "cut" else path.unlink()
    with pytest.raises(IctalError, match=path.name):
        ictal.load(folder)


def test_a_changed_number_in_the_model_is_noticed(folder):
    path = folder / "model" / "model.json"
    path.write_text(path.read_text().replace("0.5", "0.6", 1))
    with pytest.raises(IctalError, match="damaged or was edited"):
        ictal.load(folder)


@pytest.mark.parametrize("name", ["model/model.json", "results.json"])
def test_a_newer_format_asks_for_an_upgrade(folder, name):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text("utf-8")) | {"format": 3}))
    with pytest.raises(IctalError, match=r"format 3.*Upgrade"):
        ictal.load(folder)


def test_a_model_that_names_a_function_is_refused_even_with_valid_checksums(folder):
    model = ictal.load(folder).model
    (target,) = model.targets
    target = target.but(fitted=target.fitted.but(estimator=FunctionTransformer(shutil.which)))
    shutil.rmtree(folder / "model")
    write_tree(model.but(targets=(target,)), folder)
    with pytest.raises(IctalError, match=r"does not know: shutil\.which"):
        ictal.load(folder)


def test_a_users_own_class_opens_only_when_trusted_by_name(make_table, tmp_path):
    run = ictal.study("classify", make_table(), out=tmp_path, models=Homemade(), repeats=1)
    with pytest.raises(IctalError, match="trusted="):
        ictal.load(tmp_path)
    trusted = [f"{Homemade.__module__}.Homemade"]
    assert ictal.load(tmp_path, trusted=trusted).predict(make_table()).equals(run.predict(make_table()))
