"""Machine learning in epilepsy, scored on patients the model has never seen."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names are imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "IctalError": "ictal.errors",
    "Recording": "ictal.eeg",
    "Run": "ictal.api.run",
    "audit": "ictal.api.audit",
    "cache": "ictal.api.cache",
    "demo": "ictal.api.demo",
    "download": "ictal.api.download",
    "export_features": "ictal.api.features",
    "inspect": "ictal.api.inspect",
    "load": "ictal.api.run",
    "read": "ictal.eeg",
    "score": "ictal.api.score",
    "study": "ictal.api.study",
}
_PACKAGES = ("features", "models", "text")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"ictal.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'ictal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_PACKAGES]
