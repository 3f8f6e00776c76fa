"""``ictal.study``: evaluate, fit the final model, and write the run folder."""

import shutil
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ictal import __version__
from ictal.api.cohort import fingerprint, study_cohort
from ictal.api.display import shown
from ictal.api.run import Run
from ictal.api.sources import settings_and_sources
from ictal.checkpoints import checkpoints
from ictal.checks import audit_cohort
from ictal.cohorts.tables import write_table
from ictal.errors import IctalError, listed
from ictal.parallel import resources
from ictal.runs import folder as run_folder
from ictal.runs.cache import Cache, code_version, digest
from ictal.runs.model import SavedModel, save_model
from ictal.runs.sections import Section
from ictal.settings import Settings
from ictal.tasks import TASKS, find_task, results, verdict
from ictal.tasks.base import Extras
from ictal.tasks.study import Material, Study, line_up, settle_inputs

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "skops")


def study(
    task: str | None = None,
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
    settings, sources = settings_and_sources(data, config, task=task, models=names, **options)
    if settings.task is None or (data is None and settings.data is None):
        raise IctalError(f"A study needs a task ({listed(TASKS)}) and data, or a --config file that names both.")
    settings = settings.model_copy(update={"task": settings.task.strip().lower()})
    if settings.init and settings.task != "screen":
        raise IctalError(f"--init fine-tunes the networks of the task screen, and {settings.task} has none.")
    out = Path(out)
    run_folder.claim(out, overwrite)
    with shown(), resources(settings.jobs, settings.cluster):
        return _conduct(settings, sources, own, out)


def _conduct(settings: Settings, sources: dict[str, Any], own: dict[str, Any], out: Path) -> Run:
    task, cache = find_task(str(settings.task)), Cache.default()
    entries = line_up(task, settings, own)
    cohort, targets = study_cohort(task, settings, **sources)
    cohort, inputs = settle_inputs(task, cohort, settings, [entry.model.input for entry in entries.values()])
    audit = audit_cohort(cohort, settings, targets)
    samples = {kind: task.samples(cohort, input, settings, cache) for kind, input in inputs.items()}
    material = Material(cohort, audit, cache, inputs, samples)
    studies = [Study(task, settings, entries, material, target, target == targets[0]) for target in targets]

    key = digest(out.resolve(), settings.portable(), fingerprint(cohort, settings), code_version(), _versions())
    progress = cache.folder("checkpoints") / key
    with checkpoints(None if own else progress):  # a user's classifier can change without the key knowing
        extras = Extras()
        for one in studies:
            extras.extend(_evaluate(one))
        fitted = {one.target: one.fitted for one in studies}
    first = studies[0]
    saved_input = {"name": first.input.name, **first.input.model_dump(mode="json")}
    model = SavedModel(first.name, settings, saved_input, fitted, extras.saved)
    content = run_folder.to_json(_results(studies, extras))
    _write(out, settings, model, content, extras)
    shutil.rmtree(progress, ignore_errors=True)
    return Run(out, model)


def _evaluate(one: Study) -> Extras:
    """Everything that one target adds to the run."""
    one.run()
    extras = one.task.extras(one)
    common = [
        results.unit_section(one),
        results.curve_section(one),
        results.score_section(one),
        results.comparison_section(one),
        one.task.explain(one),
    ]
    extras.sections += [section for section in common if section]
    if one.settings.preset:
        extras.extend(one.task.paper(one))
    extras.scores = [*one.scores, *(s for held in extras.predictions for s in one.score(held)), *extras.scores]
    extras.findings = [*verdict.cautions(one), *one.findings, *extras.findings]
    extras.predictions = [replace(held, target=one.target) for held in (*one.predictions.values(), *extras.predictions)]
    if not one.first:
        said = verdict.verdict(one)
        opening = Section(said.title, [*said.sentences, *extras.summary], [said.chart])
        extras.sections = [replace(s, title=f"{one.target}: {s.title}") for s in (opening, *extras.sections)]
        extras.findings = [replace(f, message=f"{one.target}: {f.message}", serious=False) for f in extras.findings]
        extras.summary = [f"For “{one.target}”: AUC {results.cell(one.headline)}, {said.title.lower()}."]
        extras.methods = []
    return extras


def _results(studies: list[Study], extras: Extras) -> dict[str, Any]:
    first = studies[0]
    cohort, said = first.cohort, verdict.verdict(first)
    findings = [*extras.findings, *first.material.audit.findings(first.headline), *cohort.findings]
    return {
        "format": run_folder.FORMAT,
        "task": first.settings.task,
        "n_patients": verdict.n_patients(first),
        "n_samples": int((first.samples.y >= 0).sum()),
        "classes": first.samples.classes,
        "headline": asdict(first.headline) | {"p_chance": first.p_chance},
        "scores": extras.scores,
        "findings": list(dict.fromkeys(findings)),
        "comparisons": [{"target": one.target, **asdict(c)} for one in studies for c in one.comparisons],
        "chosen": [
            {"target": held.target, "model": held.model, "split": held.split, "folds": held.chosen}
            for held in extras.predictions
            if any(held.chosen)
        ],
        "versions": _versions(),
        **extras.details,
        "report": {
            "question": first.task.question,
            "noun": first.task.noun,
            "data": Path(cohort.source).name,
            "verdict": replace(said, sentences=[*said.sentences, *extras.summary]),
            "sections": extras.sections,
            "methods": verdict.methods(first, extras.methods),
        },
    }


def _write(out: Path, settings: Settings, model: SavedModel, content: str, extras: Extras) -> None:
    from ictal.report import write_report

    with run_folder.writing(out) as folder:
        save_model(model, folder / "model")
        columns = list(dict.fromkeys(f"p_{name}" for held in extras.predictions for name in held.classes))
        write_table((held.table(columns) for held in extras.predictions), folder / "predictions.csv")
        (folder / "study.toml").write_text(settings.to_toml(), "utf-8")
        (folder / "results.json").write_text(content, "utf-8")
        write_report(folder)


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
