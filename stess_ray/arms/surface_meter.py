"""The least distance to meshes and clouds, which PyBullet would take milliseconds to measure.

It is from the arm's shapes as PyBullet has them, at the read-back joints, to the original triangles
and points. The filter's shapes are not used, but its search through a tree is.
"""

import math

import numpy as np

from stess_ray.arms.gap_bounds import HORIZON
from stess_ray.arrays import Array
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.jit import Records, tick_kernel
from stess_ray.robots import RobotModel
from stess_ray.robots.bodies import exact_solids, pack_solid
from stess_ray.robots.kinematics import CHAIN, LINK_POSES, install_chain, part_pose, place_links
from stess_ray.scene.bodies import BODY, pack_obstacle
from stess_ray.scene.distance import SEARCH, SEARCHED
from stess_ray.scene.surfaces import gap_to, remember_gap, remembered_gap
from stess_ray.scene.vectors import load_pose, relative

_PRECISION = 5e-5  # m
_SKIN = 0.02  # m beyond the least distance, up to which a pair is measured
_MEMORY = np.dtype([("axis", "f8", 3), *SEARCHED.items()], align=True)


class SurfaceMeter:
    def __init__(self, model: RobotModel) -> None:
        self._chains, self._poses = np.zeros(1, CHAIN), np.zeros(LINK_POSES)
        install_chain(self._chains[0], model)
        solids = [
            (part, solid) for part in model.parts if part.link for solid in exact_solids(part)
        ]
        self._part_names, self._searches = (
            [part.name for part, _ in solids],
            np.zeros(len(solids), SEARCH),
        )
        packed = [
            pack_solid(solid, part.link, search["points"], 0)
            for (part, solid), search in zip(solids, self._searches, strict=True)
        ]
        self._solids = np.concatenate(packed, dtype=BODY)
        self._surfaces: dict[str, Mesh | Points] = {}  # which also keeps their trees alive
        self._bodies = np.zeros(0, BODY)
        self.least, self.nearest = HORIZON, ("", "")
        """The least distance, and between which part and which obstacle."""
        self.forget()

    def place(self, name: str, surface: Mesh | Points) -> None:
        if name not in self._surfaces:
            self._bodies = np.concatenate([self._bodies, np.zeros(1, BODY)], dtype=BODY)
        self._surfaces[name] = surface
        (self._bodies[list(self._surfaces).index(name)],) = pack_obstacle(surface)
        self.forget()

    def move(self, name: str, position: Array) -> None:
        self._bodies["pose"][list(self._surfaces).index(name), 3] = position

    def remove(self, name: str) -> None:
        self._bodies = np.delete(self._bodies, list(self._surfaces).index(name))
        del self._surfaces[name]
        self.forget()

    def forget(self) -> None:
        self._memories = np.zeros((len(self._bodies), len(self._solids)), _MEMORY)
        self._memories["axis"], self._memories["searched_gap"] = (0, 0, 1), -math.inf

    def measure(self, q: Array) -> None:
        arrays = self._chains, self._poses, self._searches, self._solids, self._bodies
        self.least, solid, body = _measure(*arrays, self._memories, q, self.least)
        if body >= 0:
            self.nearest = self._part_names[solid], list(self._surfaces)[body]


@tick_kernel
def _measure(
    chains: Records,
    poses: Array,
    searches: Records,
    solids: Records,
    bodies: Records,
    memories: Records,
    q: Array,
    least: float,
) -> tuple[float, int, int]:
    place_links(chains[0], q, poses)
    nearest = -1, -1
    for index in range(len(solids)):
        solid, placed = solids[index], part_pose(poses, solids[index])
        for other in range(len(bodies)):
            body, memory = bodies[other], memories[other, index]
            pose = relative(load_pose(body.pose), placed)
            if least > 0 and not remembered_gap(memory, solid, pose) >= least - 2 * _PRECISION:
                reach = least + _SKIN
                gap = gap_to(
                    searches[index], body, solid, (pose, pose), memory.axis, reach, _PRECISION, 0.0
                )
                gap -= _PRECISION
                remember_gap(memory, pose, gap if gap > 0 else -math.inf)
                if gap < least:
                    least, nearest = gap, (index, other)
    return least, nearest[0], nearest[1]
