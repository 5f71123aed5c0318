"""All that can stand in `scene.obstacles`."""

from typing import Annotated

from pydantic import Field

from stess_ray.config.shapes import Box, Capsule, Cylinder, Sphere
from stess_ray.config.surfaces import Mesh, Points

MAX_OBSTACLES = 10_000

Obstacle = Annotated[
    Sphere | Box | Cylinder | Capsule | Mesh | Points, Field(discriminator="shape")
]
