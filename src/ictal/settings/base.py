"""What every group of settings shares."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _split(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


# A list of names, also accepted as "a,b".
Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


class Group(BaseModel):
    """Settings on one topic. Each field's description is its line in the docs."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )
