"""What a saved model is made of: parts that are known by a kind and a version, never by a Python name."""

from dataclasses import dataclass
from inspect import signature
from typing import Any, ClassVar, Protocol, Self, dataclass_transform, runtime_checkable

from pydantic import BaseModel, ConfigDict


@runtime_checkable
class Node(Protocol):
    """A part of a saved model. Its ``kind`` and the keys of its state are part of the file format.

    A state holds plain values, lists, dicts, arrays of numbers and other nodes. Raise ``version`` when its meaning
    changes, and migrate the earlier one in ``restore``.
    """

    kind: ClassVar[str]
    version: ClassVar[int]

    def state(self) -> dict[str, Any]: ...

    @classmethod
    def restore(cls, state: dict[str, Any], version: int) -> Self: ...


class Part(BaseModel):
    """A frozen node whose state is its fields, defaults included."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, extra="forbid", defer_build=True)
    kind: ClassVar[str]
    version: ClassVar[int] = 1

    def state(self) -> dict[str, Any]:
        return dict(self)

    @classmethod
    def restore(cls, state: dict[str, Any], version: int) -> Self:
        return cls(**state)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


@dataclass_transform(eq_default=False)
class Trainable:
    """A node that is fitted to data. A subclass is a dataclass, whose fields are its parameters.

    ``saved`` names the parameters and fitted attributes that its state holds, under keys without the final
    underscore. It does the work of scikit-learn's ``BaseEstimator``, whose import takes longer than a prediction.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    saved: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(eq=False)(cls)

    def parts(self) -> dict[str, "Trainable"]:
        """The nodes inside it, whose parameters are called ``part__name``."""
        return {name: value for name, value in self.get_params(deep=False).items() if isinstance(value, Trainable)}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = {name: getattr(self, name) for name in signature(type(self)).parameters}
        for prefix, part in self.parts().items() if deep else ():
            parameters |= {f"{prefix}__{name}": value for name, value in part.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        if unknown := set(parameters) - set(self.get_params()):
            raise ValueError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}.")
        for name, value in parameters.items():
            prefix, _, rest = name.partition("__")
            if rest:
                self.parts()[prefix].set_params(**{rest: value})
            else:
                setattr(self, name, value)
        return self

    def clone(self) -> Self:
        """An unfitted copy with the same parameters."""
        return type(self)(**self.get_params(deep=False) | {name: part.clone() for name, part in self.parts().items()})

    def state(self) -> dict[str, Any]:
        return {name.removesuffix("_"): getattr(self, name) for name in self.saved}

    @classmethod
    def restore(cls, state: dict[str, Any], version: int) -> Self:
        node = cls.__new__(cls)
        vars(node).update({name: state[name.removesuffix("_")] for name in cls.saved})
        return node


class Transformer(Trainable):
    """Turns one kind of model input into another, as a step of a ``Chain`` or of a scikit-learn pipeline."""

    def fit(self, x: Any, y: Any = None, groups: Any = None) -> Self:
        return self

    def transform(self, x: Any) -> Any:
        raise NotImplementedError

    def fit_transform(self, x: Any, y: Any = None, groups: Any = None, **options: Any) -> Any:
        return self.fit(x, y, groups, **options).transform(x)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags())
