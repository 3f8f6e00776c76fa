"""The manual's examples run, and its table of settings is current. Run this file to rewrite the table."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ictal.settings import GROUPS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INTRODUCTION = """\
# Settings

Each setting is a key of the TOML file given to `--config`, and a keyword of `ictal.study`. The common ones are options
too (`ictal study --help`), which override the file. Paths in the file are relative to it. A dash means that Ictal
chooses, as described.
"""


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_examples(page, folder):
    """In order, in one process, so that a page's Python blocks share their names."""
    steps = [
        code if language == "python" else f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        for language, code in examples(page)
    ]
    (folder / "examples.py").write_text("\n".join(steps), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "examples.py"], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def settings_page():
    lines, seen = [INTRODUCTION], set()
    for title, group in GROUPS.items():
        lines += [f"## {title}\n", "| Setting | Default | Meaning |", "|---|---|---|"]
        for name, field in group.model_fields.items():
            if name in seen or field.exclude:
                continue
            seen.add(name)
            default = field.get_default(call_default_factory=True)
            shown = "–" if default in (None, (), {}) else f"`{json.dumps(default, ensure_ascii=False)}`"
            lines.append(f"| `{name}` | {shown} | {field.description.replace('|', '&#124;')} |")
        lines.append("")
    return "\n".join(lines)


def test_the_table_of_settings_is_current():
    assert (ROOT / "docs" / "settings.md").read_text("utf-8") == settings_page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


TASK_PAGES = ("classify", "screen", "forecast", "detect", "outcome", "localize")


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p) and p.stem not in TASK_PAGES], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


@pytest.mark.parametrize("task", TASK_PAGES)
def test_a_task_survives_its_page_then_predict_in_a_new_process(task, tmp_path, command):
    run_examples(ROOT / "docs" / f"{task}.md", tmp_path)
    run = next(path.parent for path in sorted(tmp_path.glob("*/run/results.json")))
    command("predict", run, run.parent / "data", "-o", tmp_path / "predicted.csv")
    header, first, *_ = (tmp_path / "predicted.csv").read_text("utf-8").splitlines()
    assert "predicted" in header.split(",")
    assert first


if __name__ == "__main__":
    (ROOT / "docs" / "settings.md").write_text(settings_page(), "utf-8")
