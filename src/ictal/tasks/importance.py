"""What a model of features uses: how far its answers move when a group of columns is shuffled."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.parallel import parallel_map
from ictal.runs.sections import Chart, Section, bars, scalp

_ROWS = 200
_SHOWN = 12
_MOST_GROUPS = 64


def importance_section(fitted: Fitted, samples: Samples) -> Section:
    rng = np.random.default_rng(0)
    x = samples.x.iloc[rng.permutation(np.flatnonzero(samples.learnable))[:_ROWS]]
    by_feature, by_channel = _groups(list(x.columns))
    shifts = _shifts(fitted, x, by_feature).nlargest(_SHOWN)
    axis = "Mean change in probability when shuffled"
    charts = [Chart("By feature", [bars(list(shifts.index), shifts.to_numpy())], axis)]
    if 1 < len(by_channel) <= 2 * _MOST_GROUPS:
        shifts = _shifts(fitted, x, by_channel)
        places = eeg.positions(list(shifts.index))
        if len(places) >= max(4, len(shifts) / 2):
            across, up = zip(*places.values(), strict=True)
            mark = scalp(list(places), across, up, shifts[list(places)].to_numpy())
            charts.append(Chart("By channel", [mark], caption="Seen from above, nose up. Darker channels matter more."))
        else:
            top = shifts.nlargest(_SHOWN)
            charts.append(Chart("By channel", [bars(list(top.index), top.to_numpy())], axis))
    text = (
        "Each group of inputs was shuffled between samples, to see how far the final model's answers move. "
        "This shows what the model relies on, not what causes the condition."
    )
    return Section("What the model uses", [text], charts)


def _groups(columns: list[str]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    by_feature, by_channel = defaultdict(list), defaultdict(list)
    for position, column in enumerate(columns):
        parsed = features.parse_column(column)
        by_feature[features.describe(parsed[1]) if parsed else column.partition("=")[0]].append(position)
        # Half of a covariance matrix from one sample and half from another would be no covariance at all.
        if parsed and len(parsed[0]) == 1:
            by_channel[parsed[0][0]].append(position)
    if len(by_feature) > _MOST_GROUPS:  # a wide table: neighbouring columns go together
        parts = np.array_split(np.arange(len(columns)), _MOST_GROUPS)
        return {" to ".join(dict.fromkeys(columns[i] for i in part[[0, -1]])): part.tolist() for part in parts}, {}
    return by_feature, by_channel


def _shifts(fitted: Fitted, x: pd.DataFrame, groups: dict[str, list[int]]) -> pd.Series:
    values, before = x.to_numpy(), fitted.probabilities(x)

    def shift(positions: list[int]) -> float:
        shuffled = values.copy()
        shuffled[:, positions] = np.roll(values[:, positions], 1, axis=0)  # the rows are in random order
        after = fitted.probabilities(pd.DataFrame(shuffled, columns=x.columns))
        return float(np.abs(after - before).sum(axis=1).mean() / 2)

    return pd.Series(parallel_map(shift, groups.values()), index=list(groups))
