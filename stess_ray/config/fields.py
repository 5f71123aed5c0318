"""The value types that all sections of a configuration share."""

import math
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

DECIMAL_POINT = "decimals take a point, not a comma"


class ConfigError(ValueError):
    """Bad input from a user. The message names the file, the key and the fix."""


class Section(BaseModel):
    """A mapping that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return {} if value in (None, "") else value


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _unit_quaternion(value: tuple[float, ...]) -> tuple[float, ...]:
    norm = math.hypot(*value)
    if abs(norm - 1) > 0.02:
        raise ValueError(f"a quaternion should have length 1, and this one has {norm:.3g}")
    # Leaving a unit quaternion alone makes a saved configuration load to the same bits.
    return value if abs(norm - 1) < 1e-12 else tuple(part / norm for part in value)


def _unit_vector(value: tuple[float, ...]) -> tuple[float, ...]:
    norm = math.hypot(*value)
    if norm == 0:
        raise ValueError("a direction cannot be zero")
    return value if abs(norm - 1) < 1e-12 else tuple(part / norm for part in value)


def check_count(value: Any, count: int, subject: str = "") -> Any:
    if isinstance(value, list | tuple) and len(value) != count:
        hint = f" ({DECIMAL_POINT})" if len(value) > count else ""
        raise ValueError(f"{subject}should be {count} numbers, not {len(value)}{hint}")
    return value


def exactly(count: int) -> BeforeValidator:
    """Check a list's length first: a wrong one says more than the errors of its items."""
    return BeforeValidator(lambda value: check_count(value, count))


Number = Annotated[float, BeforeValidator(_refuse_bool)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_refuse_bool), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]

Coordinate = Annotated[Number, Field(ge=-1000, le=1000)]
Length = Annotated[Number, Field(gt=0, le=1000)]
Point = Annotated[tuple[Coordinate, ...], exactly(3)]
Direction = Annotated[Point, AfterValidator(_unit_vector)]
Quaternion = Annotated[tuple[Number, ...], exactly(4), AfterValidator(_unit_quaternion)]
Joints = tuple[Number, ...]
"""One number for each joint. Loading checks their count against the arm."""

NONE_IS_EMPTY = BeforeValidator(lambda items: items or ())
"""For a list, as YAML reads a key with nothing after it as None."""
