import io
import itertools

import numpy as np
import pytest
from cells import BOARDS, WALLS, as_cloud, as_mesh, bowl, boxes, shelf
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pydantic import TypeAdapter

from stess_ray import SafetyFilter, load_config
from stess_ray.config.obstacles import Obstacle
from stess_ray.exchange import Path
from stess_ray.report.maps import View
from stess_ray.report.scene import Setting, scene_figure


def among(obstacles):
    config = load_config("reach3d")
    validated = TypeAdapter(tuple[Obstacle, ...]).validate_python(obstacles)
    scene = config.scene.model_copy(update={"obstacles": validated})
    return config.model_copy(update={"scene": scene})


def shown(obstacles):
    config = among(obstacles)
    setting = Setting(np.array(config.robot.home), None, None, None, [], {})
    return scene_figure(SafetyFilter(config), setting)


def drawn(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[::-1, :, :3]


def balls(count):
    places = np.random.default_rng(0).uniform([0.5, -0.3, 0.1], [0.8, 0.3, 0.5], (count, 3))
    return [{"shape": "sphere", "radius": 0.01, "position": list(place)} for place in places]


def check_that_no_text_covers_another(figure):
    drawn(figure)
    badges = [text.get_bbox_patch() for axes in figure.axes for text in axes.texts]
    frames = [one.get_window_extent() for one in (*badges, *figure.texts, *figure.legends)]
    frames += [axes.xaxis.label.get_window_extent() for axes in figure.axes]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(frames, 2))
    assert all(figure.bbox.count_contains(frame.corners()) == 4 for frame in frames)


def test_every_name_is_legible_and_points_at_its_own_obstacle():
    parts, long = BOARDS | WALLS, "a long name/" * 9
    parts |= {long: ([0.2, 0.5, 0.8], [0.1] * 3), "$\\bad{$": ([0.2, 0.5, 0.6], [0.1] * 3)}
    figure = shown(boxes(parts | {"far": ([5, 5, 5], [0.1] * 3)}))
    check_that_no_text_covers_another(figure)
    key = "".join("".join(text.get_text().split()) for text in figure.texts)
    names = [*parts, "far (out of view)"]
    assert key == "".join(f"{n}{name}" for n, name in enumerate(names, 1)).replace(" ", "")

    def on_outline(point, name, view):
        position, size = np.array(parts[name])[:, view]
        return abs((np.abs(point - position) - size / 2).max()) < 5e-4

    pointed_at = set()
    for axes, view in zip(figure.axes, ([0, 1], [0, 2], [1, 2]), strict=True):
        for text, leader in zip(axes.texts, axes.lines, strict=True):
            (point, spot), name = leader.get_xydata(), names[int(text.get_text()) - 1]
            assert tuple(spot) == text.get_position()
            assert [one for one in parts if on_outline(point, one, view)] == [name]
            pointed_at.add(name)
    assert pointed_at == set(parts)


@pytest.mark.parametrize(("count", "numbered"), [(25, 25), (150, 20)])
def test_a_crowd_is_numbered_or_counted(count, numbered):
    figure = shown(balls(count))
    check_that_no_text_covers_another(figure)
    assert len({text.get_text() for axes in figure.axes for text in axes.texts}) == numbered
    assert ("The 130 obstacles" in figure.texts[-1].get_text()) == (count > numbered)


def shades(axes, light, dark):
    """The usual brightness around the first point, and the least around the second."""
    pixels, patches = drawn(axes.figure).mean(axis=-1), []
    for point in (light, dark):
        corners = axes.transData.transform(np.add(point, [[-0.008] * 2, [0.008] * 2]))
        (left, bottom), (right, top) = corners.round().astype(int)
        patches.append(pixels[bottom : top + 1, left : right + 1])
    return np.median(patches[0]), patches[1].min()


def path_panel(obstacles, start, end, view):
    tips = np.linspace(start, end, 5)
    path = Path(tips, tips[-1], np.zeros((4, 3)), np.zeros((4, 3)))
    return View(among(obstacles), view).path_figure([("", path)]).axes[0]


@pytest.mark.parametrize("kind", ["boxes", "mesh", "cloud"])
def test_a_path_into_a_shelf_runs_on_a_light_ground_between_dark_boards(kind):
    way = [0.4, 0.25, 0.4], [0.8, 0.35, 0.4]
    for view, between, board in (((0, 1), 0.4, 0.05), ((0, 2), 0.46, 0.541)):
        light, dark = shades(path_panel(shelf(kind), *way, view), (0.7, between), (0.7, board))
        assert 220 < light < 250 and dark < 180


def test_a_block_that_the_path_climbs_over_is_pale_and_one_beside_it_is_dark():
    blocks = {"a": ([0.5, 0, 0.1], [0.2] * 3), "b": ([0.5, 0.3, 0.1], [0.2] * 3)}
    panel = path_panel(boxes(blocks), [0.3, 0, 0.15], [0.7, 0, 0.6], (0, 1))
    light, dark = shades(panel, (0.5, 0.05), (0.5, 0.3))
    assert light > 220 and dark < 180


def test_show_draws_bowls_hollow_in_a_small_file():
    mesh, cloud = as_mesh(bowl(100), position=[0.6, 0, 0]), as_cloud(bowl(), position=[0.6, 0, 0.3])
    figure = shown([mesh, cloud])
    for bottom in (0, 0.3):
        light, dark = shades(figure.axes[1], (0.6, bottom + 0.12), (0.47, bottom + 0.075))
        assert light > 190 and dark < 160
    figure.savefig(content := io.BytesIO(), format="svg")
    assert content.tell() < 400_000
