"""What an environment needs from an arm. No simulator type crosses this seam."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.obstacles import Obstacle
from stess_ray.robots import RobotModel
from stess_ray.robots.state import ObjectState


class Motion(NamedTuple):
    """How an arm has moved over some ticks."""

    jerk: float
    """The largest of any joint, in rad/s^3."""
    torque: float
    """The largest share of a joint's limit. NaN if no limit is known."""
    shaking: float
    """The share of the ticks in which a joint shook."""


class Audit(NamedTuple):
    """What the arm itself saw, independently of the filter."""

    contacts: int
    """Ticks with a forbidden contact since the last audit."""
    clearance: float
    """The least distance at any tick since the last audit, in metres, up to a horizon."""
    between: tuple[str, str]
    motion: Motion | None = None
    """Since the last audit, if the arm can tell."""
    touches: int = 0
    """Ticks in which the hand touched an object, as it may. They are not among the `contacts`."""
    force: float = 0.0
    """The most that the arm has put on an object, apart from the grasp, in N over 50 ms."""


class Arm(Protocol):
    @property
    def q(self) -> Array:
        """Joint positions, as read back after the last call."""

    @property
    def dq(self) -> Array: ...

    @property
    def sensed(self) -> tuple[Array, Array]:
        """The q and dq that its sensors give, which on a simulated arm may be late and noisy."""

    def move_to(self, q: Array, rng: np.random.Generator) -> list[Array]:
        """Come to rest at `q`. Returns the joints after each tick; a simulated arm takes one."""

    def begin_step(self, action: Array, ticks: int) -> tuple[Array, int]:
        """An arm may take a step more slowly: with a smaller action, for as many more ticks."""

    def next_state(self) -> tuple[Array, Array]:
        """Wait for the next tick. Returns the q and dq that its command starts from."""

    def apply(self, ddq: Array) -> None:
        """Accelerate the joints for that tick."""

    def audit(self) -> Audit: ...

    def place_obstacle(self, name: str, obstacle: Obstacle, velocity: ArrayLike) -> None:
        """Add the obstacle, or move the one of that name."""

    def remove_obstacle(self, name: str) -> None: ...

    def set_model(self, model: RobotModel) -> None:
        """The same arm, with other attachments."""

    def close(self) -> None: ...


@runtime_checkable
class Handler(Protocol):
    """What an arm also needs if it has a gripper, or objects around it."""

    object_poses: Array
    """A row for each of `scene.objects`: its position and its xyzw quaternion."""

    @property
    def gap(self) -> float:
        """Between the fingers."""

    @property
    def is_closing(self) -> bool:
        """From the command to close until the one to open."""

    @property
    def is_moving(self) -> bool:
        """The fingers, that is."""

    def grip(self, closes: bool) -> None:
        """Fingers that are still moving take no command."""

    def place_objects(self, poses: Array) -> None:
        """At rest."""

    def objects(self) -> dict[str, ObjectState]: ...
