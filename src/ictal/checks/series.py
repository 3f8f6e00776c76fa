"""A series may carry its own annotation as a column, which no table of the cohort shows."""

from dataclasses import replace

from ictal.checks.columns import CODE
from ictal.checks.separation import MOST_CODES, separations
from ictal.cohorts import Cohort
from ictal.errors import IctalError, listed
from ictal.evaluation.samples import Samples
from ictal.findings import Notice
from ictal.inputs.timelines import RISE

_ROWS = 2000


def without_label_columns(samples: Samples, cohort: Cohort) -> Samples:
    """Without any value of a few codes that gives the label but for a few errors, and all that is made from it."""
    if not cohort.of_series:
        return samples
    x, info = samples.x, samples.info
    of_patients = "label" not in info
    labels = [cohort.table[name].iloc[info["row"]] for name in cohort.targets] if of_patients else [info["label"]]
    few_codes = x.columns[x.iloc[:: -(-len(x) // _ROWS)].nunique() <= min(MOST_CODES, len(x) / 4)]
    table, copies = x[few_codes], set()
    if not cohort.anonymous:
        table = table.assign(patient=info["patient"])
    for label in labels if len(few_codes) else ():
        told = separations(table.assign(label=label.array), list(few_codes), "label")
        copies |= {
            _value(name) for name, found in told.items() if found.errors <= 0.05 and found.gives_label(len(told))
        }
    if not (copies := copies - set(cohort.table)):
        return samples
    said = f"In the series, {listed(f'`{name}`' for name in sorted(copies))} repeats the label"
    if not (kept := [name for name in x if _value(name) not in copies]):
        raise IctalError(f"{said}, and there is nothing else to learn from. Add columns of measurements.")
    return replace(samples, x=x[kept]).noting(Notice(CODE, f"{said}, so no model may learn from it.", serious=True))


def _value(column: str) -> str:
    return column.rpartition("__")[2].removesuffix(RISE).partition("=")[0]
