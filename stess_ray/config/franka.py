"""Settings of the real arm."""

from stess_ray.config.fields import Section


class Franka(Section):
    pass
