"""Machine learning in epilepsy, scored on patients the model has never seen."""

from ictal.lazy import lazy_names

__version__ = "0.1.0"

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
    "view": "ictal.app.viewer",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES | {name: f"ictal.{name}" for name in ("features", "models", "text")})
