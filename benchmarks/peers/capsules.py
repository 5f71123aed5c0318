"""The arm as the barrier libraries see it: one capsule around each moving part's mesh."""

from typing import NamedTuple

import numpy as np

from stess_ray import load_config
from stess_ray.robots import load_model


class Capsule(NamedTuple):
    link: int
    start: np.ndarray
    end: np.ndarray
    radius: float


def _enclose(link, vertices):
    axes = np.linalg.svd(vertices - vertices.mean(axis=0), full_matrices=False)[2]
    points = vertices @ axes.T
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    along, across = points[:, 0] - centre[0], np.linalg.norm((points - centre)[:, 1:], axis=1)
    cap = np.sqrt(across.max() ** 2 - across**2)
    start, end = (centre @ axes + t * axes[0] for t in ((along + cap).min(), (along - cap).max()))
    return Capsule(link, start, end, across.max())


PANDA = load_model(load_config("reach3d"))
CAPSULES = [_enclose(part.link, part.enclosing_points()) for part in PANDA.parts if part.link]
