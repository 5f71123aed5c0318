"""Which parts of an arm must be kept apart. A pair is guarded unless there is a reason not to."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.cache import remembered
from stess_ray.jit import Records, kernel
from stess_ray.poses import as_rows, joint_motion
from stess_ray.robots.bodies import exact_solids, pack_solid
from stess_ray.robots.loading import build_model
from stess_ray.robots.model import Part, RobotModel
from stess_ray.scene.bodies import BODY
from stess_ray.scene.distance import SEARCH, separation
from stess_ray.scene.vectors import compose, load_pose, relative

LISTED, JOINED, NEVER, OVERLAP = "are listed", "meet at a joint", "can never touch", "overlap"

_JOINED_WITHIN = 0.02  # m
_NEAR_JOINTS = 2  # between the parts of a pair whose every pose is examined
_OVERLAPPING_SHARE = 0.9
_LEAST_GAP = 0.0005  # m that parts keep in every pose, if they count as never touching
_MOST_POSES = 100_000


class Pairs(NamedTuple):
    """Indices of parts, the one nearer the base first. Parts on one link make no pair."""

    guarded: list[tuple[int, int]]
    skipped: dict[tuple[int, int], str]
    """With the reason."""


@lru_cache(16)
def self_collision_pairs(model: RobotModel) -> Pairs:
    settings, parts = model.settings, model.parts
    candidates = [
        (near, far)
        for near, far in itertools.permutations(range(len(parts)), 2)
        if parts[near].link < parts[far].link
    ]
    if settings.attached:  # they may come and go, so only the bare arm's pairs are kept on disk
        bare = build_model(settings.model_copy(update={"attached": ()}), model.source)
        skipped = dict(self_collision_pairs(bare).skipped)
        new = [pair for pair in candidates if max(pair) >= len(bare.parts)]
        reasons = [_reason_to_skip(model, *pair) for pair in new]
    else:
        key = repr((model.chain, settings.tool, settings.home)).encode()
        skipped, new = {}, candidates
        reasons = remembered(key, lambda: [_reason_to_skip(model, *pair) for pair in new])
    skipped |= {pair: reason for pair, reason in zip(new, reasons, strict=True) if reason}
    return Pairs([pair for pair in candidates if pair not in skipped], skipped)


def _reason_to_skip(model: RobotModel, near_index: int, far_index: int) -> str | None:
    near, far, chain = model.parts[near_index], model.parts[far_index], model.chain
    for one, others in (*chain.description.unchecked, *chain.shipped.unchecked):
        for other in [others] if isinstance(others, str) else others:
            if {one, other} == {near.name, far.name}:
                return LISTED
    joints = slice(near.link, far.link)
    if far.joined_to == near.name:
        at_home = _gaps(model, near, far, np.array([model.settings.home[joints]]))
        if at_home[0] < _JOINED_WITHIN:
            return JOINED
    if far.link - near.link > _NEAR_JOINTS:
        return None

    lower, upper = chain.lower[joints], chain.upper[joints]
    is_whole_turn = ~model.slides[joints] & (upper - lower > 2 * math.pi)
    lower, upper = np.where(is_whole_turn, 0, lower), np.where(is_whole_turn, 2 * math.pi, upper)
    if _never_touch(model, near, far, lower, upper):
        return NEVER
    poses = np.random.default_rng(0).uniform(lower, upper, (300, len(lower)))
    return OVERLAP if np.mean(_gaps(model, near, far, poses) <= 0) >= _OVERLAPPING_SHARE else None


def _never_touch(model: RobotModel, near: Part, far: Part, lower: Array, upper: Array) -> bool:
    """A proof by halving boxes of joint positions: in one, gap >= gap(centre) - levers . half."""
    levers = model.levers(far.link, far.enclosing_points())[near.link : far.link]
    centres, half = ((lower + upper) / 2)[None], (upper - lower) / 2
    while 0 < len(centres) <= _MOST_POSES:
        gaps = _gaps(model, near, far, centres)
        if gaps.min() <= _LEAST_GAP:
            return False
        centres = centres[gaps - levers @ half <= _LEAST_GAP]
        step = half / 2 * (np.arange(len(half)) == np.argmax(levers * half))
        centres, half = np.vstack([centres - step, centres + step]), half - step
    return not len(centres)


def _gaps(model: RobotModel, near: Part, far: Part, positions: Array) -> Array:
    """`positions` has a row for each pose, and a column for each joint between the parts."""
    poses = np.eye(4)
    for joint, q in enumerate(positions.T, near.link):
        poses = poses @ model.mounts[joint] @ joint_motion(model.slides[joint], q)
    poses, gaps = np.ascontiguousarray(as_rows(poses)), np.full(len(positions), np.inf)
    searches = np.zeros(1, SEARCH)
    points, searches["axis"] = searches[0]["points"], (0, 0, 1)
    for one, other in itertools.product(exact_solids(near), exact_solids(far)):
        fixed = pack_solid(one, near.link, points, 0)
        moving = pack_solid(other, far.link, points, fixed["last_point"][0])
        _lower_gaps(searches, np.concatenate([fixed, moving], dtype=BODY), poses, gaps)
    return gaps


@kernel
def _lower_gaps(searches: Records, bodies: Records, poses: Array, gaps: Array) -> None:
    search, fixed, moving = searches[0], bodies[0], bodies[1]
    for index in range(len(gaps)):
        pose = compose(load_pose(poses[index]), load_pose(moving.local))
        pose = relative(load_pose(fixed.local), pose)
        gap = separation(search, fixed, moving, (pose, pose), search.axis, gaps[index])
        gaps[index] = min(gaps[index], gap)
