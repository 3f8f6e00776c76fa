"""``ictal.study``: evaluate, fit the final model, and write the run folder."""

import json
import os
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ictal import __version__
from ictal.analyses import Analysis
from ictal.analyses.results import analyse, held_out, numbers
from ictal.api.display import shown
from ictal.api.run import Run
from ictal.checkpoints import checkpoints
from ictal.cohorts.tables import write_table
from ictal.errors import IctalError, listed
from ictal.files import sha256
from ictal.findings import Finding, Notice
from ictal.parallel import resources
from ictal.report.page import compose
from ictal.runs.cache import code_version, digest
from ictal.runs.folder import FORMAT, claimed, to_json, writing
from ictal.runs.model import write_tree
from ictal.settings import Settings
from ictal.settings.study import StudySettings
from ictal.studies.material import Plan, gather_material, plan_study
from ictal.studies.sources import settings_and_sources
from ictal.studies.study import Study
from ictal.tasks import TASKS, Task, find_task

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "skops")
Analysed = Sequence[tuple[Study, list[Analysis]]]


def study(
    task: str | Task | None = None,
    data: Any = None,
    *,
    out: str | Path,
    config: str | Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Run:
    """Score a model on patients it has never seen, and save it with its report in the folder ``out``.

    ``data`` and ``test`` are folders, tables or DataFrames. Every setting is a keyword, and overrides the
    TOML file ``config``. ``models`` takes names and scikit-learn classifiers. An interrupted study resumes.
    """
    names, own = _model_names(options.pop("models", None))
    name = "custom" if isinstance(task, Task) else task
    settings, sources = settings_and_sources(data, config, task=name, models=names, **options)
    if "task" not in settings.given or sources["data"] is None:
        raise IctalError(f"A study needs a task ({listed(TASKS)}) and data, or a --config file that names both.")
    name = settings.given["task"].strip().lower()
    task = task if isinstance(task, Task) else find_task(name)
    settings = settings.but(**{**task.defaults, **settings.given, "task": name})
    general, out = settings.of(StudySettings), Path(out).expanduser()
    inputs = [*settings.files(), *([Path(general.init, "results.json")] if general.init else [])]
    with claimed(out, overwrite, inputs), shown(), resources(general.jobs, general.cluster):
        plan, preset = plan_study(task, settings, sources, own), None
        if general.preset:
            from ictal import papers

            preset = papers.preset(name, plan)
        material = gather_material(plan)
        progress = material.cache.folder("checkpoints") / _progress_key(settings, out)
        with checkpoints(None if own else progress):  # a user's classifier can change without the key knowing
            studies = [Study(plan, material, target) for target in plan.cohort.targets]
            analysed = [(one, analyse(one, task.analyses, preset)) for one in studies]
        run = _write(plan, analysed, out)
        shutil.rmtree(progress, ignore_errors=True)
    return run


def _write(plan: Plan, analysed: Analysed, out: Path) -> Run:
    first, general = analysed[0][0], plan.settings.of(StudySettings)
    about: dict[str, Any] = {
        "format": FORMAT,
        "task": general.task,
        "question": plan.design.question,
        "noun": plan.design.noun,
    }
    about |= {"seed": general.seed, "versions": _versions(), "findings": _findings(plan, analysed)}
    results = json.loads(_without_folders(to_json(about | numbers(analysed)), plan))
    report = compose(results)
    targets = []
    for one, analyses in analysed:
        own = [finding for analysis in analyses for finding in analysis.findings]
        found = [*report.cautions[one.target], *own, *one.audit_findings, *plan.cohort.findings]
        targets.append(one.saved_target([f for f in found if f.serious and not isinstance(f, Notice)]))
    model = first.saved_model(targets)
    with writing(out) as folder:
        write_tree(model, folder)
        predictions = [held for one, analyses in analysed for held in held_out(one, analyses)]
        columns = pd.concat([held.take(np.arange(0)).table() for held in predictions]).columns
        write_table((held.table().reindex(columns=columns) for held in predictions), folder / "predictions.csv")
        (folder / "study.toml").write_text(_recorded(first), "utf-8")
        (folder / "report.html").write_text(report.html, "utf-8")
        results |= {"findings": report.findings, "report": report.content}
        results["files"] = {"predictions.csv": sha256(folder / "predictions.csv")}
        (folder / "results.json").write_text(to_json(results), "utf-8")
    return Run(out, model)


def _findings(plan: Plan, analysed: Analysed) -> list[Finding]:
    """About the data and the settings. The report adds those about the results."""
    findings, first = [], analysed[0][0]
    for one, analyses in analysed:
        own = [finding for analysis in analyses for finding in analysis.findings]
        findings += own if one.first else [Finding(f.code, f"{one.target}: {f.message}") for f in own]
    if unused := plan.settings.unused():
        message = f"These settings have no effect on this study, with its task, data and models: {listed(unused, 70)}."
        findings.append(Finding("unused_setting", message))
    return [*findings, *first.audit_findings, *plan.cohort.findings]


def _recorded(first: Study) -> str:
    """``study.toml``. What was chosen from the data is a comment where, as a setting, it would change the study."""
    plan, chosen = first.plan, first.input.chosen()
    general = plan.settings.of(StudySettings)
    shared = general.preset or general.init or len(plan.inputs) > 1  # by inputs that chose otherwise
    remarks = {name: value for name, value in chosen.items() if shared or name in ("channels", "montage")}
    fixed = {name: value for name, value in chosen.items() if name not in remarks} | first.learner.decision.chosen()
    settings = plan.settings.but(**{**fixed, **plan.settings.given, "models": tuple(plan.entries)})
    return settings.to_toml({name: value for name, value in remarks.items() if name not in settings.given})


def _without_folders(text: str, plan: Plan) -> str:
    """JSON text without the way to the user's files: a folder's name may be a patient's, and reports are passed on."""
    absolute = [Path(path).parent for path in plan.cohort.table.get("path", ()) if Path(str(path)).is_absolute()]
    folders = {*(path.parent for path in plan.settings.files()), *filter(Path.is_dir, plan.settings.files())}
    shared = os.path.commonpath(absolute) if absolute else ""
    folders |= {Path(shared)} if len(Path(shared).parts) > 1 else set(absolute)
    for folder in sorted((str(folder) for folder in folders if len(folder.parts) > 1), key=len, reverse=True):
        text = text.replace(json.dumps(folder + os.sep, ensure_ascii=False)[1:-1], "")
    return text


def _progress_key(settings: Settings, out: Path) -> str:
    """Within one folder of checkpoints, each piece of work is known by its samples. This covers all else."""
    models = [
        Path(settings.given[name])
        for name in ("init", "notes", "tabpfn_weights", "abbreviations", "lemmas")
        if name in settings.given
    ]
    stamps = [
        (file, file.stat().st_ctime_ns)
        for path in models
        for file in (path, *sorted(path.rglob("*")))
        if file.is_file()
    ]
    given = {name: value for name, value in settings.given.items() if name not in ("jobs", "cluster", "device")}
    return digest(out.resolve(), given, stamps, code_version(), _versions())


def _model_names(models: Any) -> tuple[Any, dict[str, Any]]:
    """Names for the settings, and users' own classifiers under theirs."""
    if models is None or isinstance(models, str):
        return models, {}
    names: list[str] = []
    own: dict[str, Any] = {}
    for model in models if isinstance(models, list | tuple) else [models]:
        name = model if isinstance(model, str) else type(model).__name__
        if not isinstance(model, str):
            name += f"_{len(names) + 1}" if name in own else ""
            own[name] = model
        names.append(name)
    return names, own


def _versions() -> dict[str, str]:
    return {"ictal": __version__} | {name: version(name) for name in _LIBRARIES}
