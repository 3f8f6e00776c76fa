"""Whether a model that runs on PyTorch gets a CUDA card."""

from ictal.errors import IctalError
from ictal.settings.models import DeviceSettings


def uses_card(settings: DeviceSettings) -> bool:
    """Refuses a card that was asked for and is not there, unless it is a cluster that has it."""
    import torch

    if settings.device == "cuda" and not settings.cluster and not torch.cuda.is_available():
        raise IctalError(
            f"--device cuda: PyTorch {torch.__version__} finds no CUDA card. Use --device cpu, or install "
            "the card's driver and a build of PyTorch for CUDA."
        )
    return settings.device == "cuda" or (settings.device == "auto" and torch.cuda.is_available())
