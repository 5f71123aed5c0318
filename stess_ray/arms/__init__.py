"""The arms that an environment can drive."""

from stess_ray.arms.protocol import Arm, Audit

__all__ = ["Arm", "Audit"]
