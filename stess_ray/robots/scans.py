"""A configuration's obstacles, without the arm that its scans show."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.geometry import Geometry
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.surfaces import Points
from stess_ray.poses import as_rows, pose_at, transformed
from stess_ray.robots.bodies import enclosing_solid, pack_solid
from stess_ray.robots.model import RobotModel
from stess_ray.scene.bodies import BODY
from stess_ray.scene.clouds import are_apart, with_wider_base
from stess_ray.scene.distance import SEARCH


def obstacles_of(config: Config, model: RobotModel) -> dict[str, Obstacle]:
    """The table and the obstacles, under names that are unique."""
    return {
        name: _without_arm(one, config, model) if isinstance(one, Points) else one
        for name, one in config.bodies().items()
    }


def cloud_floor(config: Config) -> float:
    """Objects lie on the table, where its own points would wall them in."""
    height = config.scene.table_height
    return height if config.scene.objects and height is not None else -math.inf


def _without_arm(cloud: Points, config: Config, model: RobotModel) -> Points:
    searches = np.zeros(1, SEARCH)
    bodies = _placed_parts(
        model, np.array(cloud.joints or config.robot.home), searches[0]["points"]
    )
    seen = transformed(cloud.pose, cloud.geometry.vertices)
    floor = cloud_floor(config) + cloud.radius
    is_kept = are_apart(searches, with_wider_base(bodies), seen, cloud.radius, floor)
    if is_kept.all():
        return cloud
    return cloud.model_copy(update={"geometry": Geometry(cloud.geometry.vertices[is_kept])})


def _placed_parts(model: RobotModel, q: Array, points: Array) -> Array:
    bodies, poses, used = np.zeros(len(model.parts), BODY), model.link_poses(q), 0
    for index, part in enumerate(model.parts):
        (bodies[index],) = pack_solid(enclosing_solid(part), part.link, points, used)
        body = bodies[index]
        local, used = pose_at(body["local"][3], body["local"][:3].T), body["last_point"]
        body["pose"] = as_rows(poses[part.link] @ local)
    return bodies
