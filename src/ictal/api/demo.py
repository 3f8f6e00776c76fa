"""``ictal.demo``: a study of a simulated cohort."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ictal.api.display import shown
from ictal.api.run import Run
from ictal.api.study import study
from ictal.cohorts.simulate import MARKER
from ictal.errors import IctalError
from ictal.files import check_writable, sha256
from ictal.parallel import resources
from ictal.runs.folder import read_json
from ictal.tasks import find_task

_WRITTEN = ".written.json"  # each simulated file's checksum


def demo(
    task: str = "classify", out: str | Path | None = None, *, effect: float = 1.0, seed: int = 0, **options: Any
) -> Run:
    """Simulate a cohort into ``out``/data and study it into ``out``/run. An earlier demo there is replaced.

    ``effect`` scales what is planted in the data; at 0 there is nothing to find.
    """
    simulate, out = find_task(task.strip().lower()).demo, Path(out or f"ictal-demo-{task}").expanduser()
    data = out / "data"
    if simulate is None:
        raise IctalError(f"The task {task} has no demo.")
    if not 0 <= effect <= 100 or seed < 0:
        raise IctalError(f"The effect must be from 0 to 100 and the seed at least 0, not {effect:g} and {seed}.")
    if not (data / MARKER).exists() and (data.exists() or (out / "run").exists()):
        raise IctalError(f"{out} holds a `data` or `run` folder that no demo made. Choose another folder with -o.")
    check_writable(data)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".simulating-", dir=out) as scratch, shown(), resources(options.get("jobs")):
        needed = simulate(Path(scratch), seed, effect)
        _replace_simulated(Path(scratch), data)
    return study(task, data, out=out / "run", overwrite=True, seed=seed, **needed | options)


def _replace_simulated(new: Path, data: Path) -> None:
    """Only what an earlier demo wrote goes, and only if it is as it was written."""
    written = {path.relative_to(new).as_posix(): sha256(path) for path in sorted(new.rglob("*")) if path.is_file()}
    before = read_json(data / _WRITTEN) if (data / _WRITTEN).exists() else {}
    there = {name: sha256(data / name) for name in {*before, *written} if (data / name).is_file()}
    ours = {name for name, checksum in there.items() if checksum in (before.get(name), written.get(name))}
    if changed := sorted(there.keys() & written.keys() - ours):
        raise IctalError(
            f"{data / changed[0]} is not as a demo wrote it, and would be lost. Choose another folder with -o."
        )
    for name in ours:
        (data / name).unlink()
    for name in written:
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (new / name).replace(data / name)
    (data / _WRITTEN).write_text(json.dumps(written), "utf-8")
