"""The tree, and the search through it, against plain arithmetic and coal."""

import coal
import numpy as np
import pytest
from oracles import coal_distance, coal_hull
from scipy.spatial.transform import Rotation
from surfaces import among, bowl

from stess_ray import SafetyFilter
from stess_ray.config.geometry import Geometry
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.scene.tree import tree_of


def awkward_points(rng):
    yield np.empty((0, 3))
    yield rng.normal(size=(1, 3))
    yield np.ones((300, 3))
    yield np.linspace((0, 0, 0), (1, 2, 3), 300)
    yield rng.uniform(size=(900, 3)) * (1, 1, 0)
    yield rng.normal(999, 0.001, (900, 3))
    yield np.vstack([rng.normal(size=(900, 3)), [[900, 0, 0], [0, -900, 0]]])
    yield 2.0 ** -rng.integers(40, size=(900, 3))


def test_every_box_holds_its_elements_and_the_leaves_hold_them_all():
    for points in awkward_points(np.random.default_rng(0)):
        for triangles in (None, np.arange(len(points) // 3 * 3).reshape(-1, 3)):
            geometry = Geometry(points, triangles)
            nodes, corners = tree_of(geometry)
            given = points if triangles is None else points[triangles].reshape(-1, 9)
            kept = corners.reshape(-1, given.shape[1])
            assert sorted(map(tuple, kept)) == sorted(map(tuple, given))
            leaves = nodes[nodes["end"] == np.arange(len(nodes)) + 1]
            assert [0, *leaves["last"]] == [*leaves["first"], len(corners)]
            for node in nodes:
                axes, centre = node["pose"][:3], node["pose"][3]
                inside = (corners[node["first"] : node["last"]] - centre) @ axes.T
                assert np.allclose(axes @ axes.T, np.eye(3), atol=1e-12)
                assert (np.abs(inside) <= node["half_size"]).all()


def coal_triangle(points):
    corners, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    corners.extend(list(points))
    faces.append(coal.Triangle(0, 1, 2))
    return coal.Convex(corners, faces)


def surface_of(kind, rng):
    where = {"position": rng.uniform(0.2, 0.6, 3).tolist(), "name": "it"}
    where["quat_xyzw"] = Rotation.random(rng=rng).as_quat().tolist()
    if kind == "points":
        return Points(points=rng.normal(0, 0.05, (150, 3)), radius=0.003, **where)
    if kind == "bowl":
        return Mesh(vertices=bowl().vertices, triangles=bowl().faces[::9], **where)
    corners = rng.normal(0, 0.1, (50, 1, 3)) + rng.normal(size=(50, 3, 3)) * (0.1, 0.002, 0.02)
    corners[:5, 2], corners[5:8, 1:] = corners[:5, 1], corners[5:8, :1]  # lines and points
    return Mesh(vertices=corners.reshape(-1, 3), triangles=np.arange(150).reshape(-1, 3), **where)


@pytest.mark.parametrize("kind", ["points", "bowl", "slivers"])
def test_the_distance_is_the_least_of_coals_to_every_element(kind):
    rng, compared = np.random.default_rng(1), 0
    for _ in range(8):
        surface = surface_of(kind, rng)
        world = SafetyFilter(among("reach3d", [surface])).world
        points = Rotation.from_quat(surface.quat_xyzw).apply(surface.geometry.vertices)
        points, triangles = points + surface.position, surface.geometry.triangles
        if triangles is None:
            elements = [(coal.Sphere(0.003), coal.Transform3s(np.eye(3), at)) for at in points]
        else:
            elements = [(coal_triangle(one), coal.Transform3s()) for one in points[triangles]]
        for gap, part, body in world.pairs_within(rng.normal(world.model.settings.home, 0.3), 0.3):
            if body == "it":
                shape = world.bodies[world.names.index(part)]
                hull = world.state["search"]["points"][shape["first_point"] : shape["last_point"]]
                placed = coal_hull(hull), coal.Transform3s(shape["pose"][:3].T, shape["pose"][3])
                least = min(coal_distance(placed, one) for one in elements) - shape["radius"]
                assert least - 1e-4 < gap < least + 1e-6 if least > 0 else gap <= 0
                compared += least > 0
    assert compared > 10
