"""What can end a motion, in words."""

from collections.abc import Collection

from stess_ray.arms.franka.interface import LOST_PACKETS, Mode
from stess_ray.exchange import TrainingError


class RobotError(TrainingError):
    """The real arm cannot go on. The message names the cause."""


class CommunicationError(RobotError):
    """Messages were late or lost, and nothing else is wrong. Only this may be recovered from."""


def mode_fault(modes: Collection[int], errors: Collection[str]) -> RobotError | None:
    """The gravest fault that these modes and error flags show."""
    if Mode.USER_STOPPED in modes:
        return RobotError("the user stop is pressed; release it when the workspace is clear")
    if Mode.GUIDING in modes:
        return RobotError("the robot is in guiding mode; let go of its guiding buttons")
    if Mode.REFLEX in modes:
        kind = CommunicationError if set(errors) == {LOST_PACKETS} else RobotError
        return kind(
            f"the robot stopped with a reflex ({', '.join(sorted(errors)) or 'no error flag'}); "
            "look for the cause, then run `stess robot recover`"
        )
    if Mode.OTHER in modes or Mode.RECOVERING in modes:
        return RobotError("the robot is not ready; unlock its joints and activate FCI in Desk")
    return None
