"""Adds objects, and a gripper's own fingers, to the filter's bodies.

After the arm's parts come the two fingers, which only objects meet, and a part for each object
that counts while it is held. Then each object has stand-ins, which the filter takes for obstacles:
one for all the parts that may not touch it, and one for each part that may. `stand_ins.py` moves
them, so the rows and the braking check need to know nothing of pushing or grasping.
"""

import math
from collections.abc import Sequence

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.objects import MAX_OBJECTS, SceneObject
from stess_ray.jit import Record
from stess_ray.robots import RobotModel
from stess_ray.robots.bodies import exact_solids, pack_solid
from stess_ray.safety.state import MAX_PARTS, record
from stess_ray.scene.bodies import BODY, pack_obstacle

MAX_TOUCHING = 32  # parts
ROUNDING = 0.001  # m of an object's edges. A core that lay on the table would have no normal.
_FINGER_REACH = 0.1  # m from the tip, within which a held object has a point
_STEEPEST, _SPARE_ANGLE = math.radians(30), math.radians(8)

HANDLING = record(
    objects="i8",
    first="i8",  # of the stand-ins, among the bodies
    fingers="i8",  # the first one's index among the bodies, or -1
    first_held="i8",
    swept="i8",  # the part that holds the fingers wherever they are, or -1
    touching=("i8", MAX_TOUCHING),  # the parts that may touch
    touching_count="i8",
    margin="f8",  # of those parts from objects, and of a held one from what it is set on
    closed=("f8", (2, 3)),  # the fingers' centres and their directions, in their link's frame
    directions=("f8", (2, 3)),
    steepest=("f8", MAX_OBJECTS),  # the sine of the steepest push under which it still slides
    friction=("f8", MAX_OBJECTS),
    # Written in each tick.
    is_held=("u1", MAX_OBJECTS),
    room=("f8", MAX_OBJECTS),  # by which it can yield in any level direction
    pushes=("f8", (MAX_TOUCHING, 3)),  # level directions from the parts into one object
    gives=("f8", MAX_TOUCHING),
)


def install_objects(
    state: Record, handling: Record, robot: RobotModel, parts: Array, objects: Sequence[SceneObject]
) -> tuple[Array, list[str]]:
    """Returns the bodies that follow the arm's `parts`, and their names."""
    shapes = np.concatenate([pack_object(one.at_origin()) for one in objects], dtype=BODY)
    names, swept = [one.name for one in objects], robot.gripper and robot.gripper.settings.link
    touching = [index for index, part in enumerate(robot.parts) if part.may_touch]
    grasping, part_names = np.zeros(0, BODY), []
    if robot.gripper:
        grasping = np.concatenate([_fingers(state, handling, robot, parts), shapes], dtype=BODY)
        grasping["link"], grasping["may_touch"] = robot.joints, True
        grasping["ignores_obstacles"] = True
        grasping["local"][2:], part_names = state["model"]["tip"], [str(swept)] * 2 + names
    count = len(parts) + len(grasping)
    touching += range(len(parts), count)
    if count > MAX_PARTS or len(touching) > MAX_TOUCHING:
        raise ConfigError(
            f"scene.objects: with them the arm has {count} shapes, of which {len(touching)} may "
            f"touch, and the limits are {MAX_PARTS} and {MAX_TOUCHING}; merge some"
        )
    model, tip = state["model"], robot.frames["tip"].pose[:3, 3]
    for index, body in enumerate(grasping, len(parts)):
        reach = _FINGER_REACH + 2 * body["bound"]
        model["lever"][index, : robot.joints] = robot.levers(robot.joints, tip[None]) + reach
    stand_ins = np.tile(shapes, 1 + len(touching))
    stand_ins["only_part"] = np.repeat([-1, *touching], len(objects))
    model["parts"], model["first_obstacle"] = count, count + len(stand_ins)

    handling["objects"], handling["first"] = len(objects), count
    handling["fingers"], handling["first_held"] = len(parts) if swept else -1, len(parts) + 2
    handling["touching"][: len(touching)], handling["touching_count"] = touching, len(touching)
    handling["steepest"][: len(objects)] = [_steepest_push(one.friction) for one in objects]
    handling["friction"][: len(objects)] = [one.friction for one in objects]
    handling["swept"] = [part.name for part in robot.parts].index(swept) if swept else -1
    handling["is_held"] = False
    return np.concatenate([grasping, stand_ins], dtype=BODY), part_names + names * (
        1 + len(touching)
    )


def _steepest_push(friction: float) -> float:
    """The hand's friction tips a push down, and within the table's friction cone it jams."""
    return math.sin(min(math.pi / 2 - 2 * math.atan(friction) - _SPARE_ANGLE, _STEEPEST))


def pack_object(one: SceneObject) -> Array:
    body = pack_obstacle(one)
    if not body["radius"]:
        body["half_size"] -= ROUNDING
        body["radius"] = ROUNDING
    body["bound"] = body["extent"] = one.outer_radius
    return body


def _fingers(state: Record, handling: Record, robot: RobotModel, parts: Array) -> Array:
    assert robot.gripper
    fingers, used = np.zeros(2, BODY), parts["last_point"].max()
    for index, finger in enumerate(robot.gripper.fingers):
        (solid,) = exact_solids(finger)
        (fingers[index],) = pack_solid(solid, finger.link, state["search"]["points"], used)
        used = fingers["last_point"][index]
    handling["closed"], handling["directions"] = fingers["local"][:, 3], robot.gripper.directions
    return fingers
