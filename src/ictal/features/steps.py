"""Turn the chosen features and their parameters into functions of a batch, or say what is wrong with them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from ictal.errors import IctalError, choose
from ictal.features.batch import Array, Batch, Named
from ictal.features.registry import FEATURES, Selection, resolve


@dataclass(frozen=True)
class Step:
    name: str
    scope: str
    compute: Callable[[Batch], Array | Named]


def plan(features: Selection, params: Mapping[str, Mapping[str, Any]]) -> list[Step]:
    """One step for each chosen feature, with its ``params`` validated."""
    chosen = resolve(features)
    user_names = [_name_of(item) for item in chosen if callable(item)]
    for name in user_names:
        if user_names.count(name) > 1 or name in chosen:
            raise IctalError(f"Two of the chosen features are called {name}. Rename your function.")
    for name, given in params.items():
        choose("feature", name, FEATURES | dict.fromkeys(user_names))
        if not isinstance(given, Mapping):
            raise IctalError(f"The parameters of {name} are {given!r}. Give them by name, as a dictionary.")
        if name not in chosen and name not in user_names:
            _built_in_step(name, params)  # a mistake shows now, not when the feature is next chosen
    return [_user_step(item, params) if callable(item) else _built_in_step(item, params) for item in chosen]


def _built_in_step(name: str, params: Mapping[str, Any]) -> Step:
    function = getattr(import_module(f"ictal.features.{FEATURES[name].module}"), name)
    checked = {key: _validate(function, key, value) for key, value in params.get(name, {}).items()}
    return Step(name, FEATURES[name].scope, partial(function, **checked))


def _validate(function: Callable[..., Any], key: str, value: Any) -> Any:
    """Validate a parameter's value against its annotation."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    name = function.__name__
    known = dict(list(signature(function).parameters.items())[1:])
    if not known:
        raise IctalError(f"{name} has no parameters, but was given {key}. Leave it out.")
    parameter = choose(f"parameter of {name}", key, known)
    adapter = TypeAdapter(parameter.annotation, config=ConfigDict(allow_inf_nan=False))
    try:
        return adapter.validate_python(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    except ValidationError as error:
        raise IctalError(f"The parameter {key} of {name} cannot be {value!r}. {error.errors()[0]['msg']}.") from None


def _name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", None) or getattr(getattr(function, "func", None), "__name__", "")
    if not name.isidentifier():
        raise IctalError(f"The feature {function!r} has no name to give its columns. Define it with `def`.")
    return re.sub("_+", "_", name).strip("_")  # a double underscore ends the channel's name


def _user_step(function: Callable[..., Any], params: Mapping[str, Any]) -> Step:
    """A user's function of one (channels, times) window."""
    name, wants_sfreq = _name_of(function), "sfreq" in signature(function).parameters
    given = params.get(name, {})

    def compute(batch: Batch) -> Array | Named:
        keywords = {"sfreq": batch.sfreq, **given} if wants_sfreq else given
        results = [np.asarray(function(x.copy(), **keywords), dtype=float) for x in batch.by_window(batch.x)]
        for result in results:
            if result.shape != (batch.n_channels, *results[0].shape[1:2]) or not result.size:
                raise IctalError(
                    f"The feature {name} returned the shape {result.shape} for {batch.n_channels} channels. "
                    "Return (channels,) or (channels, values), the same for every window."
                )
        values = np.concatenate(results)
        return values if values.ndim == 1 else {str(index): column for index, column in enumerate(values.T)}

    return Step(name, "channels", compute)
