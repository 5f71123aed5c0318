"""Settings of the real arm. docs/robot.md explains every key."""

from typing import Annotated

from pydantic import Field

from stess_ray.config.fields import Number, Section, Whole


class Franka(Section):
    speed: Annotated[Number, Field(ge=0.05, le=1)] = 1.0
    ramp_seconds: Annotated[Number, Field(ge=1)] = 30.0
    reset_speed: Annotated[Number, Field(ge=0.1, le=1.5)] = 0.5
    tracking_tolerance: Annotated[Number, Field(ge=0.001, le=0.05)] = 0.005
    lead: Annotated[Number, Field(ge=0.02, le=0.2)] = 0.04
    timeout: Annotated[Number, Field(ge=0.03, le=2)] = 0.1
    recoveries: Whole = 0
