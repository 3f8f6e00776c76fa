"""``ictal.demo``: a study of a simulated cohort."""

import shutil
from pathlib import Path
from typing import Any

from ictal.api.display import shown
from ictal.api.run import Run
from ictal.api.study import study
from ictal.cohorts.simulate import MARKER
from ictal.errors import IctalError
from ictal.parallel import resources
from ictal.tasks import find_task


def demo(
    task: str = "classify", out: str | Path | None = None, *, effect: float = 1.0, seed: int = 0, **options: Any
) -> Run:
    """Simulate a cohort into ``out``/data and study it into ``out``/run. An earlier demo there is replaced.

    ``effect`` scales what is planted in the data; at 0 there is nothing to find.
    """
    chosen = find_task(task)
    out = Path(out or f"ictal-demo-{task}")
    data = out / "data"
    if not 0 <= effect <= 100 or seed < 0:
        raise IctalError(f"The effect must be from 0 to 100 and the seed at least 0, not {effect:g} and {seed}.")
    if (data / MARKER).exists():
        shutil.rmtree(data)
    elif data.exists() or (out / "run").exists():
        raise IctalError(f"{out} holds a `data` or `run` folder that no demo made. Choose another folder with -o.")
    with shown(), resources(options.get("jobs")):
        needed = chosen.simulate(data, seed, effect)
    return study(task, data, out=out / "run", overwrite=True, seed=seed, **needed | options)
