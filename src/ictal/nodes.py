"""What a saved model is made of: parts that are known by a kind and a version, never by a Python name."""

from typing import Any, ClassVar, Protocol, Self, runtime_checkable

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
