"""A shelf, a bin and a bowl, as shapes, as meshes and as clouds."""

import numpy as np
import trimesh

BOARDS = {
    "board_low": ([0.75, 0.3, 0.25], [0.25, 0.5, 0.018]),
    "board_high": ([0.75, 0.3, 0.55], [0.25, 0.5, 0.018]),
    "shelf_left": ([0.75, 0.559, 0.3], [0.25, 0.018, 0.6]),
    "shelf_right": ([0.75, 0.041, 0.3], [0.25, 0.018, 0.6]),
    "shelf_back": ([0.88, 0.3, 0.3], [0.01, 0.536, 0.6]),
}
WALLS = {
    "bin_floor": ([0.45, -0.25, 0.0025], [0.3, 0.4, 0.005]),
    "bin_near": ([0.3, -0.25, 0.075], [0.003, 0.4, 0.15]),
    "bin_far": ([0.6, -0.25, 0.075], [0.003, 0.4, 0.15]),
    "bin_left": ([0.45, -0.05, 0.075], [0.3, 0.003, 0.15]),
    "bin_right": ([0.45, -0.45, 0.075], [0.3, 0.003, 0.15]),
}


def boxes(parts):
    return [
        {"shape": "box", "name": name, "position": position, "size": size}
        for name, (position, size) in parts.items()
    ]


def joined(parts):
    return trimesh.util.concatenate(
        [trimesh.creation.box(size).apply_translation(at) for at, size in parts.values()]
    )


def bowl(rings=12):
    """An open half of a ball with a radius of 0.15 around (0, 0, 0.15)."""
    angles = np.linspace(0, np.pi / 2, rings)
    profile = 0.15 * np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    return trimesh.creation.revolve(profile, sections=4 * rings)


def as_mesh(mesh, **keys):
    return {"shape": "mesh", "vertices": mesh.vertices, "triangles": mesh.faces} | keys


def as_cloud(mesh, count=60_000, **keys):
    points = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    return {"shape": "points", "points": points} | keys


def shelf(kind):
    if kind == "boxes":
        return boxes(BOARDS)
    return [{"mesh": as_mesh, "cloud": as_cloud}[kind](joined(BOARDS), name="shelf")]
