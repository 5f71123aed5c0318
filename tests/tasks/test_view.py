"""The view of a task: symmetric where it says so, and never blind to where in the cell it is."""

import numpy as np
import pytest

from stess_ray import ConfigError, Layout, export, load_config
from stess_ray.exchange import Columns, Spaces
from stess_ray.learner import make_learner, policy_for
from stess_ray.tasks.inputs import Scaling
from stess_ray.tasks.viewing import make_view

# The hand, its velocity, a gap, a yaw, the object and the goal.
SIZE, PLANAR, YAW = 14, (0, 3, 8, 11), 7
CELL = slice(-4, None), slice(-8, -6)  # of the inputs: which way it faces, and where it stands


def view_of(symmetry, **changes):
    layout = Layout(**{"symmetry": symmetry, "hand": 0, "vectors": [3], "yaws": [YAW]} | changes)
    scaling = Scaling(np.zeros(SIZE), np.eye(SIZE))
    return make_view(layout, scaling, slice(8, 11), slice(11, None), False)


def moved(observations, angle, side, shift):
    """Mirrored in y, turned about z, and shifted."""
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (1, side)
    result = observations.copy()
    for start in PLANAR:
        pair = slice(start, start + 2)
        result[:, pair] = observations[:, pair] @ turn.T + shift * (start != 3)
    result[:, YAW] = side * observations[:, YAW] + angle
    return result, turn


def without_the_cell(inputs):
    return np.delete(inputs, np.hstack([np.arange(inputs.shape[1])[part] for part in CELL]), 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_turned_task_looks_alike_and_its_action_turns_along(seed):
    rng, view = np.random.default_rng(seed), view_of("turn")
    here, action = rng.normal(0, 0.2, (50, SIZE)), rng.uniform(-0.7, 0.7, (50, 3))
    there, turn = moved(here, rng.uniform(0, 7), (-1) ** seed, rng.normal(size=2))
    (inputs, frame), (other_inputs, other_frame) = view.see(here), view.see(there)
    assert without_the_cell(inputs) == pytest.approx(without_the_cell(other_inputs), abs=1e-5)
    assert (np.abs(inputs - other_inputs).max(axis=1) > 0.01).all()
    real, other = view.real_action(action, frame), view.real_action(action, other_frame)
    assert other[:, :2] == pytest.approx(real[:, :2] @ turn.T, abs=1e-5)
    assert view.seen_action(real, frame) == pytest.approx(action)


def test_a_mirrored_row_is_never_taken_for_one_that_the_policy_meets():
    view, here = view_of("mirror"), np.tile(np.random.default_rng(0).normal(0, 0.2, SIZE), (4, 1))
    inputs, _ = view.see(here, view.training_frames((4,)))
    for row, (angle, side) in enumerate([(0, 1), (0, -1), (np.pi, 1), (np.pi, -1)]):
        real, _ = view.see(moved(here, angle, side, np.zeros(2))[0])
        assert without_the_cell(inputs)[row] == pytest.approx(without_the_cell(real)[0], abs=1e-5)
        assert np.allclose(inputs[row, CELL[0]], real[0, CELL[0]]) == (row == 0)


def test_an_object_on_its_goal_gives_finite_inputs():
    assert np.isfinite(view_of("turn").see(np.zeros(SIZE, np.float32))[0]).all()


@pytest.mark.parametrize(("symmetry", "algorithm"), [("turn", "ddpg"), ("mirror", "naf")])
def test_onnxruntime_acts_as_the_policy_does(symmetry, algorithm):
    spaces = Spaces(-np.ones(4), np.ones(4), np.zeros(SIZE), np.eye(SIZE), 9, 1, view_of(symmetry))
    learner = make_learner(
        load_config("push", [f"learner.algorithm={algorithm}"]).learner, spaces, 0
    )
    learner.step(np.random.default_rng(0).uniform(0, 1, (60, 32, Columns(spaces).width)))
    policy = policy_for(learner.weights(), spaces)
    assert np.abs(policy(np.ones(SIZE))).max() > 0.01
    assert export.compare(export.to_onnx(policy, ""), policy) < 1e-4


@pytest.mark.parametrize(
    ("changes", "message"), [({"vectors": [12]}, "none is at 14"), ({"points": [8]}, "at 8 twice")]
)
def test_a_layout_that_does_not_fit_is_refused(changes, message):
    with pytest.raises(ConfigError, match=message):
        view_of("turn", **changes)
