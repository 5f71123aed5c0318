import numpy as np
import pytest
import trimesh
from cells import as_cloud, as_mesh, bowl

from stess_ray import load_config
from stess_ray.arms.renderer import Camera, Renderer
from stess_ray.config.geometry import Geometry
from stess_ray.config.shapes import Box, Capsule, Cylinder, Sphere
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.drawing.scenery import Scenery, is_covered, lens_along, walls
from stess_ray.drawing.triangles import thinned

TILTED = {"position": (0.02, 0.01, 0.05), "quat_xyzw": (0.2, 0.4, 0.4, 0.8)}


def from_above(obstacle, side=200):
    return Scenery([obstacle]).through(lens_along((0, 1), np.full(2, -0.2), np.full(2, 0.2), side))


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (Box(size=(0.1, 0.2, 0.05), **TILTED), 0.001),
        (Sphere(radius=0.1, **TILTED), 4 / 3 * np.pi * 0.001),
        (Cylinder(radius=0.05, length=0.2, **TILTED), np.pi * 0.0005),
        (Capsule(radius=0.05, length=0.1, **TILTED), np.pi * (0.00025 + 0.0005 / 3)),
    ],
)
def test_thicknesses_add_up_to_the_volume(shape, volume):
    pixels = from_above(shape)
    assert pixels["thickness"].sum() * 0.002**2 == pytest.approx(volume, rel=0.035)
    assert set(np.unique(pixels["surfaces"])) == {0, 2}  # no crack, and no pixel twice


def test_depths_are_those_of_cast_rays_even_for_a_floor_that_reaches_behind_the_camera():
    floor = trimesh.Trimesh([[-50, -50, 0], [50, -50, 0], [0, 70, 0]], [[0, 1, 2]])
    mesh = trimesh.util.concatenate([bowl(5).apply_translation([0, 0, 0.01]), floor])
    lens = Camera((30, 30), np.array([0, 0, 0.1]), 0.2, 25, -40).lens
    pixels = Scenery([Mesh(**as_mesh(mesh, any_size=True))]).through(lens)

    inverse = np.linalg.inv(lens.matrix[:3, :3])
    x, y = np.meshgrid(np.arange(30) + 0.5, np.arange(30) + 0.5)
    rays = np.column_stack([x.ravel(), y.ravel(), np.ones(900)]) @ inverse.T
    eye = -inverse @ lens.matrix[:3, 3]
    hits, ray, _ = mesh.ray.intersects_location([eye] * 900, rays, multiple_hits=False)
    errors = np.abs(pixels["depth"].ravel()[ray] - lens.pixels(hits)[:, 2])
    assert len(ray) == 900 and np.percentile(errors, 99) < 1e-3


@pytest.mark.parametrize("pitch", [-30, -90])
def test_obstacles_line_up_with_what_pybullet_photographs(pitch):
    config = load_config("push")
    renderer, camera = Renderer(config), Camera((80, 80), np.zeros(3), 0.1, 0, pitch)
    renderer.show_objects(np.array([[0.04, 0.03, 0, *TILTED["quat_xyzw"]]]))
    depth = renderer.photograph(camera)[1]
    renderer.close()
    cube = Box(size=(0.04,) * 3, position=(0.04, 0.03, 0), quat_xyzw=TILTED["quat_xyzw"])
    pixels = Scenery([cube]).through(camera.lens)
    ours, theirs = is_covered(pixels), np.isfinite(depth)
    assert np.argwhere(ours).mean(axis=0) == pytest.approx(np.argwhere(theirs).mean(axis=0), abs=1)
    assert np.median(np.abs(pixels["depth"][ours & theirs] - depth[ours & theirs])) < 0.004


def test_a_wall_without_thickness_shows_from_its_edge():
    corners = [[-9, 0.051, 0], [9, 0.051, 0], [0, 0.051, 1]]
    rows, _ = np.nonzero(walls(from_above(Mesh(vertices=corners, triangles=[[0, 1, 2]]))))
    assert set(rows) == {74, 75} and len(rows) == 400


@pytest.mark.parametrize("obstacle", [Mesh(**as_mesh(bowl())), Points(**as_cloud(bowl()))])
def test_a_bowl_is_hollow(obstacle):
    lens = lens_along((0, 2), np.array([-0.2, -0.1]), np.array([0.2, 0.3]), 200)
    strength = walls(Scenery([obstacle]).through(lens))
    inside, bottom, side = strength[80:110, 80:120], strength[145:155, 100], strength[90, 20:35]
    assert inside.max() < 0.2 and min(bottom.max(), side.max()) > 0.35


def test_an_empty_cloud_draws_nothing():
    empty = Points(points=[])
    assert not walls(from_above(empty)).any() and not len(thinned(empty.geometry, 10).vertices)


def test_thinning_keeps_the_shape():
    fine = bowl(80)
    fewer = thinned(Geometry(fine.vertices, fine.faces), 2000)
    mesh = trimesh.Trimesh(fewer.vertices, fewer.triangles)
    assert 500 < len(mesh.faces) <= 2000 and mesh.area == pytest.approx(fine.area, rel=0.15)
    radii = np.linalg.norm(mesh.triangles_center - (0, 0, 0.15), axis=1)
    assert radii == pytest.approx(0.15, abs=0.002)

    with_a_stray = np.vstack([fine.vertices, [900, 0, 0]])
    assert 500 < len(thinned(Geometry(with_a_stray), 2000).vertices) <= 2000
