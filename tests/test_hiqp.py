import os
import signal
import subprocess
from itertools import product

import numpy as np
import pytest

from stess_ray import hiqp

both_solvers = pytest.mark.parametrize("solver", ["daqp", "osqp"])


def nested_pseudo_inverses(levels):
    variables = levels[0][0].shape[1]
    x, projector = np.zeros(variables), np.eye(variables)
    for rows, target, _ in levels:
        left, values, right = np.linalg.svd(rows @ projector, full_matrices=False)
        kept = values > 1e-10 * np.linalg.norm(rows)
        x = x + right[kept].T @ (left[:, kept].T @ (target - rows @ x) / values[kept])
        projector = projector - right[kept].T @ right[kept]
    return x


def awkward_rows(rng, variables, decades):
    count, rank = rng.integers(1, 7), rng.integers(1, 4)
    rows = rng.normal(size=(count, rank)) @ rng.normal(size=(rank, variables))
    rows *= 10.0 ** rng.uniform(-decades, decades, (count, 1))
    rows[rng.random(count) < 0.2] = 0
    return rows


@both_solvers
@pytest.mark.parametrize("seed", range(40))
def test_equalities_match_nested_pseudo_inverses(solver, seed):
    rng = np.random.default_rng(seed)
    levels = []
    for _ in range(rng.integers(1, 6)):
        rows = awkward_rows(rng, 7, decades=2)
        target = rng.normal(size=len(rows))
        levels.append((rows, target, target))
    expected = nested_pseudo_inverses(levels)
    np.testing.assert_allclose(hiqp.solve(levels, solver).x, expected, rtol=1e-5, atol=1e-5)


def inequality_levels(seed, decades):
    rng = np.random.default_rng(seed)
    levels = []
    for _ in range(4):
        rows = awkward_rows(rng, 6, decades)
        lower = rng.normal(size=len(rows))
        levels.append((rows, lower, lower + rng.choice([0, 0.5, np.inf], len(rows))))
    return levels


@pytest.mark.parametrize("seed", range(60))
def test_back_ends_agree_on_inequalities(seed):
    levels = inequality_levels(seed, decades=1)
    first, second = (hiqp.solve(levels, solver) for solver in ("daqp", "osqp"))
    np.testing.assert_allclose(*(np.hstack(s.slacks) for s in (first, second)), 1e-4, 1e-4)


@pytest.mark.parametrize(
    ("decades", "seed"), [*product([1], range(60)), *product([2, 3], [92, 145, 154, 248])]
)
def test_inequalities_are_ranked_strictly_however_their_lengths_differ(decades, seed):
    levels = inequality_levels(seed, decades)
    slacks = hiqp.solve(levels).slacks
    # The top level is a smooth convex problem, so its gradient vanishes at the answer.
    np.testing.assert_allclose(levels[0][0].T @ slacks[0], 0, atol=1e-5)
    for depth in range(1, 4):
        alone = hiqp.solve(levels[:depth]).slacks[-1]
        np.testing.assert_allclose(slacks[depth - 1], alone, atol=1e-5)


@pytest.mark.parametrize("seed", [124, 274])
def test_a_success_that_breaks_a_higher_level_is_not_believed(seed):
    """DAQP reports one on these, once its test for dependent rows is loosened."""
    with pytest.raises(hiqp.SolverError):
        hiqp.solve(inequality_levels(seed, decades=3))


@both_solvers
def test_a_conflict_within_a_level_is_not_reweighted(solver):
    solution = hiqp.solve([([[1], [3]], [1, 0], [1, 0])], solver)
    assert solution.x == pytest.approx([0.1])
    assert solution.slacks[0] == pytest.approx([-0.9, 0.3])


@both_solvers
def test_an_inequality_outranks_what_follows(solver):
    levels = [([[1, 1]], -np.inf, 1), (np.eye(2), [2, 1], [2, 1])]
    assert hiqp.solve(levels, solver).x == pytest.approx([1, 0], abs=1e-6)


@both_solvers
def test_lexls_problem(solver, shared_data):
    sections = (shared_data / "lexls/test_01.dat").read_text().split("#")
    tables = [np.loadtxt(s.splitlines()[1:]) for s in sections if s.startswith("OBJECTIVE")]
    bounds, *general = tables
    levels = [(np.eye(88)[bounds[:, 0].astype(int) - 1], bounds[:, 1], bounds[:, 2])]
    levels += [(table[:, :88], table[:, 88], table[:, 89]) for table in general]
    residuals = [np.linalg.norm(slack) for slack in hiqp.solve(levels, solver).slacks]
    assert residuals == pytest.approx([0, 0, 0, 0, 1.260514], abs=1e-3)


@pytest.mark.parametrize(
    "level",
    [([[1]], [np.nan], [1]), ([[np.inf]], [0], [1]), ([[1]], [2], [1]), ([[1]], [0, 0], [1, 1])],
)
def test_malformed_levels_are_refused(level):
    with pytest.raises(ValueError, match="level 1"):
        hiqp.solve([([[1]], [0], [0]), level])


def test_osqp_does_not_swallow_ctrl_c():
    solver, rng, received = hiqp.make_backend("osqp"), np.random.default_rng(0), []
    rows, bounds = rng.normal(size=(80, 40)), np.ones(80)
    previous = signal.signal(signal.SIGINT, lambda *_: received.append(True))
    try:
        for _ in range(20):
            with subprocess.Popen(["sh", "-c", f"sleep 0.01; kill -INT {os.getpid()}"]) as sender:
                while sender.poll() is None:
                    solver.minimise(np.eye(40), rng.normal(size=40), rows, -bounds, bounds)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(received) == 20
