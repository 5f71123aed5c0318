"""What an environment needs from an arm. No simulator type crosses this seam."""

from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.shapes import Obstacle


class Audit(NamedTuple):
    """What the arm itself saw, independently of the filter."""

    contacts: int
    """Ticks with a contact since the last audit."""
    clearance: float
    """The least distance at any tick since the last audit, in metres, up to a horizon."""
    between: tuple[str, str]


class Arm(Protocol):
    q: Array
    """Joint positions, as read back after the last call."""
    dq: Array

    def reset(self, q: Array) -> None:
        """Come to rest at `q`. Only a simulated arm jumps there; a real one is driven first."""

    def apply(self, ddq: Array) -> None:
        """Accelerate the joints for one control tick."""

    def audit(self) -> Audit: ...

    def place_obstacle(self, name: str, obstacle: Obstacle, velocity: ArrayLike) -> None:
        """Add the obstacle, or move the one of that name."""

    def remove_obstacle(self, name: str) -> None: ...

    def close(self) -> None: ...
