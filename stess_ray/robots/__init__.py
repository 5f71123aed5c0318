"""Any serial arm as data: frames, limits, shapes, and the pairs of parts to keep apart."""

from stess_ray.robots.loading import build_model, load_model
from stess_ray.robots.model import RobotModel

__all__ = ["RobotModel", "build_model", "load_model"]
