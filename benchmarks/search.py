"""Ictal's grid search against scikit-learn's ``GridSearchCV``: the same grid, folds and metric, on one thread.

The data are the features of Bonn's sets C and D, its hardest pair. The tree counts are the paper's.
"""

from functools import partial

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits
from timing import data_folder, print_table, timed
from xgboost import XGBClassifier

from ictal.evaluation.search import Grid
from ictal.evaluation.splits import grouped_folds
from ictal.features import extract
from ictal.models.boosting import AdaBoost, GradientBoosting, XGBoost
from ictal.models.forest import Forest
from ictal.parallel import resources

CASES = {
    "random_forest": (
        Forest(bootstrap=True),
        RandomForestClassifier(random_state=0),
        {"n_estimators": [200, 500], "max_depth": [None, 10, 25]},
    ),
    "xgboost": (
        XGBoost(learning_rate=0.1),
        XGBClassifier(learning_rate=0.1, max_bin=32, n_jobs=1),  # as many bins as Ictal takes for this table
        {"n_estimators": [300, 600], "max_depth": [3, 5, 7], "min_child_weight": [1, 5]},
    ),
    "gradient_boosting": (
        GradientBoosting(max_depth=2),
        GradientBoostingClassifier(max_depth=2, random_state=0),
        {"n_estimators": [100, 200, 400], "learning_rate": [0.01, 0.1]},
    ),
    "adaboost": (
        AdaBoost(),
        AdaBoostClassifier(random_state=0),
        {"n_estimators": [50, 100, 200, 400], "learning_rate": [0.01, 0.5]},
    ),
}


def main():
    files = [path for name in ("C_N", "D_F") for path in sorted((data_folder() / "bonn" / name).iterdir())]
    x = extract(np.array([np.loadtxt(path) for path in files])[:, None], 173.61).astype(np.float32)
    y, groups = np.repeat([0, 1], 100), np.arange(200)
    folds, rows = grouped_folds(y, groups, 3), []
    for name, (ours, theirs, space) in CASES.items():
        ours.set_params(n_estimators=2).fit(x, y, groups).predict_proba(x)  # compile and import
        theirs.set_params(n_estimators=2).fit(x, y).predict_proba(x)
        reference = GridSearchCV(theirs, space, scoring="roc_auc", cv=[(f.train, f.test) for f in folds], refit=False)
        slow, _ = timed(partial(reference.fit, x, y))
        fast, chosen = timed(partial(Grid(space), ours, x, y, groups, folds, 0))
        same = "yes" if chosen == reference.best_params_ else f"no: {chosen} against {reference.best_params_}"
        points = len(reference.cv_results_["params"])
        rows.append([f"`{name}`", points, f"{slow:.2f}", f"{fast:.2f}", f"{slow / fast:.1f}x", same])
    print_table(["Model", "Points", "GridSearchCV (s)", "Ictal (s)", "Speed-up", "Same settings"], rows)


if __name__ == "__main__":
    with resources(1), threadpool_limits(1):
        main()
