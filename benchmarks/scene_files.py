"""Loads every scene file in a folder, and compares each object with a second reader's.

python benchmarks/scene_files.py FOLDER

It exits with 1 if the readers disagree on a file that loads.
"""

import argparse
import logging
import re
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import plain_scenes
from scipy.spatial import KDTree

from stess_ray import ConfigError, load_config

TOLERANCE = 1e-5  # m; mesh files hold single precision
CONE_EXCESS = 0.002  # of its radius
AGREE, DIFFER, REFUSED, INCOMPLETE = "agree", "differ", "refused", "lack their meshes"
CORNERS = np.array([*product((-0.5, 0.5), repeat=3)])


def placed(points, pose):
    return np.asarray(points, float) @ pose[:3, :3].T + pose[:3, 3]


def same_points(ours, theirs):
    pairs = (ours, theirs), (theirs, ours)
    return all(KDTree(a).query(b)[0].max() < TOLERANCE for a, b in pairs)


def moments(corners):
    """The area of triangles and its centre, which do not depend on how faces were split."""
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    return [areas.sum() / 2, *np.average(corners.mean(axis=1), axis=0, weights=areas)]


def agrees(ours, theirs):
    pose = plain_scenes.matrix(ours.position, ours.quat_xyzw)
    kind, data = theirs.kind, theirs.data
    into_theirs = np.linalg.inv(theirs.pose) @ pose
    if theirs.link:
        link = re.sub("^(panda|fr3)_", "", theirs.link).replace("link8", "flange")
        if link != ours.link:
            return False
        if kind == "mesh":
            points = placed(data.reshape(-1, 3), np.linalg.inv(into_theirs))
            return np.allclose(np.abs(points).max(axis=0), np.divide(ours.size, 2), atol=0.001)
    if ours.shape != {"plane": "box", "cone": "mesh", "octomap": "mesh"}.get(kind, kind):
        return False
    if kind == "plane":
        heights = placed(CORNERS * ours.size, into_theirs) @ data[:3] + data[3]
        return (np.abs(heights) < TOLERANCE * np.linalg.norm(data[:3])).sum() == 4
    if kind == "box":
        return same_points(placed(CORNERS * ours.size, into_theirs), CORNERS * data[:3])
    if ours.shape != "mesh":
        axis = np.outer([-0.5, 0.5], [0, 0, 1])
        ends = data[1] if kind == "capsule" else axis * (data[1] if kind == "cylinder" else 0)
        our_ends = placed(axis * getattr(ours, "length", 0), into_theirs)
        return abs(ours.radius - data[0]) < TOLERANCE and same_points(our_ends, ends)
    vertices = placed(ours.geometry.vertices, into_theirs)
    if kind == "cone":
        (radius, height), z = data, vertices[:, 2]
        excess = np.hypot(*vertices[:, :2].T) / radius - (0.5 - z / height)
        return np.allclose([z.min(), z.max()], [-height / 2, height / 2]) and (
            0 < excess.max() < CONE_EXCESS
        )
    return same_points(vertices, np.unique(data.reshape(-1, 3), axis=0)) and np.allclose(
        moments(vertices[ours.geometry.triangles]), moments(data), rtol=1e-4, atol=TOLERANCE
    )


def judge(path):
    """The outcome, its reason, and the kinds of object in the file."""
    try:
        theirs = plain_scenes.read(path)
    except Exception as error:
        theirs = error
    kinds = {"attached" if s.link else s.kind for s in theirs} if type(theirs) is list else set()
    try:
        config = load_config(
            "reach3d", [f"scene.file={path}", "scene.obstacles=[]", "robot.tool=hand"]
        )
    except ConfigError as error:
        reasons = str(error).removeprefix(str(path))
        is_incomplete = isinstance(theirs, FileNotFoundError) and all(
            "is missing; put it" in line for line in reasons.splitlines()[1:] or [reasons]
        )
        return INCOMPLETE if is_incomplete else REFUSED, reasons, kinds
    if isinstance(theirs, Exception):
        return DIFFER, f": the second reader fails with {theirs!r}", kinds
    ours = [*config.scene.obstacles, *config.robot.attached]
    if len(ours) != len(theirs):
        return DIFFER, f": {len(ours)} shapes here, and {len(theirs)} there", kinds
    wrong = [
        other.name
        for one, other in zip(ours, theirs, strict=True)
        if not (one.name.startswith(other.name) and agrees(one, other))
    ]
    return DIFFER if wrong else AGREE, f": {', '.join(wrong)}", kinds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    logging.basicConfig(format="warning: %(message)s", stream=sys.stdout)
    files = [p for p in folder.rglob("*") if p.suffix.lower() in (".scene", ".yaml", ".yml")]
    outcomes, by_kind = Counter(), Counter()
    for path in sorted(files):
        outcome, reason, kinds = judge(path)
        outcomes[outcome] += 1
        by_kind.update(kinds if outcome == AGREE else ())
        if outcome != AGREE:
            print(f"{outcome}: {path.relative_to(folder)}{reason}")
    complete = len(files) - outcomes[INCOMPLETE]
    counts = (f"{outcomes[one]} {one}" for one in (AGREE, DIFFER, REFUSED, INCOMPLETE))
    print(f"\n{len(files)} files: {', '.join(counts)}")
    print(
        f"{outcomes[AGREE] / max(complete, 1):.1%} of the {complete} complete ones load and agree"
    )
    print("Those hold:", ", ".join(f"{kind} in {n}" for kind, n in by_kind.most_common()))
    return int(outcomes[DIFFER] > 0)


if __name__ == "__main__":
    sys.exit(main())
