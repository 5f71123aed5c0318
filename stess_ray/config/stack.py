"""The tasks of a STESS stack as users declare them. A lower `priority` outranks a higher one."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stess_ray.config.fields import (
    Coordinate,
    Count,
    Direction,
    Joints,
    NonNegative,
    Number,
    Point,
    Positive,
    Quaternion,
    Section,
    exactly,
)

Relation = Literal["<", "=", ">"]
Bounds = Annotated[tuple[Coordinate, ...], exactly(2)]
Share = Annotated[Number, Field(ge=0.01, le=0.97)]


class StackTask(Section):
    """An error e with the dynamics e'' = -kp e - kd e' (thesis 2.3), or a bound by them."""

    type: str
    enabled: bool = True
    kp: Positive = 100.0
    kd: Positive = 30.0
    max_error: Positive = 0.02
    """Caps e where it pulls, so that a far target is approached at kp / kd * max_error."""


class RankedTask(StackTask):
    priority: Count


class JointLimits(StackTask):
    """All limits of the arm. They outrank everything and stay on."""

    type: Literal["joint_limits"] = "joint_limits"
    enabled: Literal[True] = True
    velocity_share: Share = 0.97
    acceleration_share: Share = 0.95
    torque_share: Share = 0.9
    max_jerk: Annotated[Number, Field(ge=10)] = 400.0


class Obstacles(RankedTask):
    """Keeps every moving part `filter.margin` away from the table and every obstacle."""

    type: Literal["obstacles"] = "obstacles"


class SelfCollision(RankedTask):
    """Keeps the parts of the arm `filter.margin` away from each other."""

    type: Literal["self_collision"] = "self_collision"


class PointTask(RankedTask):
    """A task about the point at `offset` in a link's frame."""

    link: str = "tip"
    offset: Point = (0.0, 0.0, 0.0)


class Walls(PointTask):
    """Keeps the point within [low, high] along each world axis that is given."""

    type: Literal["walls"] = "walls"
    x: Bounds | None = None
    y: Bounds | None = None
    z: Bounds | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for axis, bounds in zip("xyz", (self.x, self.y, self.z), strict=True):
            if bounds and bounds[0] >= bounds[1]:
                raise ValueError(f"{axis} should be [low, high] with low < high")
        return self


class Projection(PointTask):
    """Relates the point's distance from a plane, line or point through `origin` to `distance`.

    A cylinder is a line with a distance, and a sphere is a point with a distance. The distance
    from a plane is positive on the side that `direction`, its normal, points to.
    """

    type: Literal["projection"] = "projection"
    onto: Literal["plane", "line", "point"]
    origin: Point
    direction: Direction = (0.0, 0.0, 1.0)
    relation: Relation = "="
    distance: Number = 0.0

    @model_validator(mode="after")
    def _attainable(self) -> Self:
        if self.onto != "plane" and self.distance < 0:
            raise ValueError(f"a distance from a {self.onto} cannot be negative")
        return self


class Tracking(PointTask):
    """Brings the point to `target`, with the length of the error capped at `max_error`."""

    type: Literal["tracking"] = "tracking"
    target: Point


class Alignment(RankedTask):
    """Relates the angle between a link's `axis` and the world's `direction` to `angle`."""

    type: Literal["alignment"] = "alignment"
    link: str = "tip"
    axis: Direction = (0.0, 0.0, 1.0)
    direction: Direction
    relation: Relation = "="
    angle: Annotated[NonNegative, Field(lt=math.pi)] = 0.0
    max_error: Positive = 0.2


class Orientation(RankedTask):
    """Aligns a link's whole frame with a frame of the world."""

    type: Literal["orientation"] = "orientation"
    link: str = "tip"
    quat_xyzw: Quaternion
    max_error: Positive = 0.2


class JointPose(RankedTask):
    """Relates joints, numbered from 1, to the positions given for them."""

    type: Literal["joint_pose"] = "joint_pose"
    positions: dict[Count, Number] | Joints
    relation: Relation = "="
    max_error: Positive = 0.2

    def targets(self) -> Iterable[tuple[int, float]]:
        listed = self.positions
        return listed.items() if isinstance(listed, dict) else enumerate(listed, start=1)


class Action(Section):
    """The learned task (thesis 5.2): acceleration = kd (the action's velocity - velocity)."""

    type: Literal["action"] = "action"
    enabled: bool = True
    priority: Count
    kd: Positive = 1000.0
    max_acceleration: Positive = 4.0


class Posture(StackTask):
    """The idle pose, followed with the freedom that all other tasks leave."""

    type: Literal["posture"] = "posture"
    positions: Joints
    kp: Positive = 16.0
    kd: Positive = 10.0
    max_error: Positive = 0.3


AnyTask = Annotated[
    JointLimits
    | Obstacles
    | SelfCollision
    | Walls
    | Projection
    | Tracking
    | Alignment
    | Orientation
    | JointPose
    | Action
    | Posture,
    Field(discriminator="type"),
]


def action_rank(stack: Iterable[AnyTask]) -> int:
    """The action's priority, or else the last level's. Inequalities above it are keep-outs."""
    stack = list(stack)
    ranks = [task.priority for task in stack if isinstance(task, RankedTask) and task.enabled]
    return next(
        (task.priority for task in stack if isinstance(task, Action)), max(ranks, default=0)
    )
