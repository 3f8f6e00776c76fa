"""Networks that read the EEG itself. PyTorch is imported only once one of them runs."""

from functools import partial

from ictal.errors import IctalError, require
from ictal.models.networks.estimator import Network
from ictal.models.networks.signals import Signal
from ictal.models.registry import Model
from ictal.settings import Settings

__all__ = ["CHRONONET", "DEEP", "HYBRID", "SHALLOW", "Network", "Signal"]


def _build(architecture: str, crop_s: float, settings: Settings) -> Network:
    require("torch", "deep", f"The network {architecture}")
    if settings.device == "cuda" and not settings.cluster:
        import torch

        if not torch.cuda.is_available():
            raise IctalError(
                f"--device cuda: PyTorch {torch.__version__} finds no CUDA card. Use --device cpu, or install "
                "the card's driver and a build of PyTorch for CUDA."
            )
    given = settings.model_dump(
        include={"epochs", "patience", "crop_s", "batch_size", "learning_rate", "device"}, exclude_none=True
    )
    return Network(architecture, crop_s=crop_s, random_state=settings.seed).set_params(**given)


def _model(architecture: str, crop_s: float, description: str) -> Model:
    return Model(description, partial(_build, architecture, crop_s), input="signals", processes=True)


# A step learns from how many patients it sees, hardly from how long it sees each. So crops are short: a few
# times what one prediction takes in, which for the deep network is 6 s.
SHALLOW = _model("shallow", 5.0, "the shallow convolutional network of Schirrmeister et al. (2017)")
DEEP = _model("deep", 15.0, "the deep convolutional network of Schirrmeister et al. (2017)")
CHRONONET = _model("chrononet", 5.0, "ChronoNet (Roy et al. 2019), on the pairs of the TCP montage")
HYBRID = _model(
    "hybrid", 15.0, "an LSTM over a deep convolutional network's features of each minute (Khan et al. 2022)"
)
