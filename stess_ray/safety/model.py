"""Writes an arm's model into the filter's state."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.jit import Record
from stess_ray.poses import as_rows
from stess_ray.robots import RobotModel
from stess_ray.robots.bodies import enclosing_solid, pack_solid
from stess_ray.robots.dynamics import install_masses
from stess_ray.robots.inertia import GRAVITY, gyration_radius
from stess_ray.robots.kinematics import install_chain
from stess_ray.robots.pairs import self_collision_pairs
from stess_ray.robots.solids import enclosing_points
from stess_ray.safety.state import MAX_PARTS
from stess_ray.scene.bodies import BODY


def install_robot(state: Record, robot: RobotModel) -> tuple[Array, list[str]]:
    """Returns a body for each part, and their names."""
    solids = [enclosing_solid(part) for part in robot.parts]
    if len(solids) > MAX_PARTS:
        raise ConfigError(
            f"robot: the arm has {len(solids)} collision shapes, and the limit is {MAX_PARTS}; "
            "merge some"
        )
    model, joints = state["model"], slice(robot.joints)
    install_chain(state["chain"], robot)
    _install_limits(model, robot)
    _install_loads(model, robot)
    model["tip"] = as_rows(robot.frames["tip"].pose)
    model["parts"] = model["own_parts"] = model["first_obstacle"] = len(solids)

    model["guarded"] = False
    for pair in self_collision_pairs(robot).guarded:
        model["guarded"][pair] = True

    bodies, used = np.zeros(len(solids), BODY), 0
    for index, (part, grown) in enumerate(zip(robot.parts, solids, strict=True)):
        padded = grown._replace(by=grown.by + robot.chain.shipped.padding.get(part.name, 0))
        (bodies[index],) = pack_solid(padded, part.link, state["search"]["points"], used)
        used, bodies["may_touch"][index] = bodies["last_point"][index], part.may_touch
        model["lever"][index, joints] = robot.levers(part.link, enclosing_points(grown.solid))
    model["longest_lever"] = model["lever"][: len(solids)].max(axis=0)
    return bodies, [part.name for part in robot.parts]


def _install_limits(model: Record, robot: RobotModel) -> None:
    """Where a slowdown leaves no speed, the joint's range ends."""
    chain, (lower_stop, upper_stop, slope, offset) = robot.chain, robot.slowdown
    for name, values in {
        "lower": np.maximum(chain.lower, lower_stop + offset**2 / slope),
        "upper": np.minimum(chain.upper, upper_stop - offset**2 / slope),
        "max_velocity": chain.max_velocity,
        "max_acceleration": chain.max_acceleration,
        "lower_stop": lower_stop,
        "upper_stop": upper_stop,
        "slope": slope,
        "offset": offset,
    }.items():
        model[name][: robot.joints] = values


def _install_loads(model: Record, robot: RobotModel) -> None:
    install_masses(model["masses"], robot.inertias)
    flange = robot.frames[robot.chain.tip_link].pose[:3, 3]
    model["flange"], model["flange_lever"] = flange, robot.levers(robot.joints, flange[None]).max()
    model["weight"] = model["swing"] = 0
    for link, inertia in enumerate(robot.inertias, start=1):
        levers = robot.levers(link, inertia.centre[None])[:link]
        spread = levers + gyration_radius(inertia)
        model["weight"][:link] += inertia.mass * GRAVITY * levers
        model["swing"][:link] += inertia.mass * spread * spread.max()
