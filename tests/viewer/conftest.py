from contextlib import ExitStack, closing

import pytest

from stess_ray import load_config
from stess_ray.viewer.page import Page
from stess_ray.viewer.server import listen, open_server


@pytest.fixture
def gantry(tmp_path):
    """Three slides carry a ball of 2 cm, whose centre is the tip, above a slab 20 cm high."""
    ball = '<geometry><sphere radius="0.02"/></geometry>'
    joints = "".join(
        f'<link name="{parent}"/><joint name="{parent}" type="prismatic"><parent link="{parent}"/>'
        f'<child link="{child}"/><axis xyz="{axis}"/>'
        '<limit lower="-0.6" upper="0.6" velocity="1" effort="100"/></joint>'
        for parent, child, axis in zip("abc", "bcd", ("1 0 0", "0 1 0", "0 0 1"), strict=True)
    )
    last = f'<link name="d"><visual>{ball}</visual><collision>{ball}</collision></link>'
    (tmp_path / "gantry.urdf").write_text(f'<robot name="gantry">{joints}{last}</robot>')
    (tmp_path / "gantry.yaml").write_text(
        "robot: {urdf: gantry.urdf, tip: {link: d}, home: [0.4, 0, 0.35], max_acceleration: 8}\n"
        "task: {goal: [0.3, 0, 0.3]}\n"
        "scene: {table_height: null, obstacles: "
        "[{shape: box, name: <b>slab</b>, position: [0.4, 0, 0.1], size: [0.3, 0.3, 0.2]}]}"
    )
    return tmp_path / "gantry.yaml"


@pytest.fixture
def server():
    with listen(0) as listener, open_server(listener, "test") as server:
        yield server


@pytest.fixture
def open_page(server):
    with ExitStack() as stack:
        yield lambda source, *overrides, run=None: stack.enter_context(
            closing(Page(server, load_config(source, overrides), run))
        )
