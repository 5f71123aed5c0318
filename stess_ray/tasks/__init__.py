"""What is to be learned. Only this package knows what an observation holds."""

from stess_ray.robots.state import ArmState
from stess_ray.tasks.loading import make_task
from stess_ray.tasks.task import Task

__all__ = ["ArmState", "Task", "make_task"]
