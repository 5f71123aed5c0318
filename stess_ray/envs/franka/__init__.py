"""Any task on the real arm.

`FrankaEnv` stands in for an `ArmEnv` that runs in a control process of its own.
"""

from stess_ray.envs.franka.remote import FrankaEnv

__all__ = ["FrankaEnv"]
