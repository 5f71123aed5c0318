"""The sides from which a mesh or a cloud faces a part, remembered from tick to tick.

A search takes many times as long as a row. So each side is kept as a plane and a point of the part,
until the part has moved by a share of the room that it had there. Only the rows go by these planes.
The braking check takes no more from here than a lower bound on the gap.
"""

import math

from stess_ray.jit import Record, jitable
from stess_ray.safety.state import MAX_KEPT_SIDES, MEMORIES
from stess_ray.scene.surfaces import add_other_sides, add_side, gap_to, remember_gap
from stess_ray.scene.vectors import (
    Pose,
    Vector,
    add,
    displacement,
    dot,
    load_pose,
    store,
    store_pose,
    sub,
    times,
    unit,
    unrotate,
    vector,
)

_ROUGHNESS = 0.3  # a slope; see `add_other_sides`
# By which a search may miss the nearest element: in metres, and as a share of the last gap.
_SLACK, _SLACK_SHARE = 0.0003, 0.05
_SKIN = 0.02  # m that a search looks beyond what is asked, so that it lasts for some ticks
_LEAST_TRAVEL, _TRAVEL_SHARE = 0.0003, 0.3
_SMOOTHING, _SMOOTHED_WITHIN = 0.03, 0.8  # m of travel, and a cosine beyond which it is a new side


@jitable
def memory_of(state: Record, pair_index: int) -> Record:
    """Pairs share a few places, and one that finds another's memory there begins anew."""
    memory = state.memories[pair_index % MEMORIES]
    if memory.owner != pair_index:
        memory.owner, memory.searched_gap = pair_index, -math.inf
        memory.nearest_lasts = memory.others_last = -1.0
    return memory


@jitable
def _keep(kept: Record, side: Record, pose: Pose) -> None:
    store(kept.normal, vector(side.normal))
    store(kept.witness, unrotate(pose, sub(vector(side.witness), pose[3])))
    kept.height = side.height


@jitable
def _smooth(side: Record, before: Vector, moved: float) -> None:
    """The normal swings from one point of a cloud to the next, which would shake the arm."""
    normal, share = vector(side.normal), min(moved / _SMOOTHING, 1.0)
    if dot(normal, before) > _SMOOTHED_WITHIN:
        smooth = unit(add(before, times(sub(normal, before), share)))
        side.height += dot(sub(smooth, normal), vector(side.witness))  # the gap stays
        store(side.normal, smooth)


@jitable
def _travel_for(state: Record, gap: float) -> float:
    return _LEAST_TRAVEL + _TRAVEL_SHARE * max(gap - state.stack.margin, 0.0)


@jitable
def update_sides(
    state: Record,
    body: Record,
    part: Record,
    pair: Record,
    memory: Record,
    pose: Pose,
    reach: float,
) -> bool:
    """False if no side is within reach, or if the cores overlap, which leaves no normal."""
    search, moved = state.search, displacement(load_pose(memory.searched_at), pose, part.bound)
    if memory.searched_gap - moved > reach:
        return False
    if moved <= memory.nearest_lasts:
        return True
    slack = max(_SLACK, _SLACK_SHARE * min(memory.searched_gap - moved, reach))
    gap = gap_to(search, body, part, (pose, pose), pair.axis, reach + _SKIN, slack, -math.inf)
    remember_gap(memory, pose, gap - slack if gap > 0 else -math.inf)
    if not -body.radius - part.radius < gap <= reach + _SKIN:
        memory.nearest_lasts = memory.others_last = -1.0
        return False
    add_side(search, body, part, gap, vector(pair.axis))
    if body.corners_each == 1 and memory.nearest_lasts > 0:
        _smooth(search.sides[0], vector(memory.nearest.normal), moved)
    _keep(memory.nearest, search.sides[0], pose)
    memory.nearest_lasts = _travel_for(state, gap)

    if not displacement(load_pose(memory.others_at), pose, part.bound) <= memory.others_last:
        search.slope = _ROUGHNESS
        add_other_sides(search, body, part, pose, reach, slack + 5 * _SLACK, MAX_KEPT_SIDES)
        for index in range(search.side_count):  # the nearest too, as another may take its place
            _keep(memory.sides[index], search.sides[index], pose)
        store_pose(memory.others_at, pose)
        memory.side_count = search.side_count
        memory.others_last = _travel_for(
            state, search.sides[1].gap if memory.side_count > 1 else reach
        )
    return True
