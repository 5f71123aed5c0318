"""The `simulation` section: how far the simulated arm falls short of an ideal one."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from stess_ray.config.fields import Number, Section

IMPERFECT = (
    "simulation={delay: 0.01, position_noise: 2e-4, velocity_noise: 1e-2}",
    "simulation={friction: 0.2, mass_error: 0.1}",
    "filter.tracking_error=0.003",
)
"""The overrides of `stess verify --imperfect`."""


def _as_list(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) != 2:
        raise ValueError("should be one number for all joints, or [low, high]")
    return value if isinstance(value, list | tuple) else [value]


def _as_span(span: tuple[float, ...]) -> tuple[float, ...]:
    if span[0] > span[-1]:
        raise ValueError("should be [low, high], with the lower number first")
    return span[0], span[-1]


type Span[T] = Annotated[tuple[T, ...], BeforeValidator(_as_list), AfterValidator(_as_span)]
"""Each episode draws a value from [low, high]. One number stands for both."""


class Simulation(Section):
    delay: Span[Annotated[Number, Field(ge=0, le=0.1)]] = (0.0, 0.0)
    position_noise: Span[Annotated[Number, Field(ge=0, le=0.01)]] = (0.0, 0.0)
    velocity_noise: Span[Annotated[Number, Field(ge=0, le=0.2)]] = (0.0, 0.0)
    friction: Span[Annotated[Number, Field(ge=0, le=2)]] = (0.0, 0.0)
    mass_error: Span[Annotated[Number, Field(ge=0, le=0.5)]] = (0.0, 0.0)

    @property
    def is_ideal(self) -> bool:
        return self == Simulation()
