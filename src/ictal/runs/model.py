"""The files of a saved model: one JSON tree, and its arrays in safetensors. No pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ictal.nodes import Node
from ictal.runs.folder import FORMAT, check_format, damaged, intact, read_json, read_results
from ictal.runs.tree import to_tree

_ARRAYS = "arrays.safetensors"


def write_tree(model: Node, run: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    tree, content = to_tree(model, arrays), save(arrays)
    description = {"format": FORMAT, **tree, "files": {_ARRAYS: hashlib.sha256(content).hexdigest()}}
    (run / "model").mkdir()
    (run / "model" / _ARRAYS).write_bytes(content)
    text = json.dumps(description | {"checksum": _checksum(description)}, ensure_ascii=False, indent=1)
    (run / "model" / "model.json").write_text(text, "utf-8")


def read_tree(run: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The tree and the arrays of a run's model, in today's format."""
    path = run / "model" / "model.json"
    if not path.exists():
        read_results(run)  # which says so if this is no run at all
    description = read_json(path)
    check_format(description, run)
    if description.pop("checksum", None) != _checksum(description):
        raise damaged(path)
    files = {
        name: intact(path.with_name(name), checksum).read_bytes() for name, checksum in description.pop("files").items()
    }
    if description.pop("format") == FORMAT:
        return description, load(files[_ARRAYS])
    from ictal.runs.format1 import migrated

    return migrated(description, files, read_results(run))


def _checksum(description: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()
