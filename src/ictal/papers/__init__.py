"""Each paper's own protocol, flaws included. It stands beside the headline, and changes neither that nor the model.

A paper's module has ``protocol(plan)``, which fails before any work if it cannot run, and returns the analysis.
"""

from importlib import import_module
from importlib.util import find_spec

from ictal.analyses.results import Analyser
from ictal.errors import IctalError
from ictal.studies.material import Plan


def preset(task: str, plan: Plan) -> Analyser:
    if not task.isidentifier() or find_spec(f"{__name__}.{task}") is None:
        raise IctalError(f"{task} follows no paper, so it has no preset. Leave out --preset.")
    analyser: Analyser = import_module(f"{__name__}.{task}").protocol(plan)
    return analyser
