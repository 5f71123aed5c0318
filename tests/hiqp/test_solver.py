import copy
import os
import pickle
import signal
import subprocess
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.sparse import csr_array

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
    ("decades", "seed"), [*product([1], range(60)), *product([2, 3], [92, 124, 145, 154, 248, 274])]
)
def test_inequalities_are_ranked_strictly_however_their_lengths_differ(decades, seed):
    levels = inequality_levels(seed, decades)
    slacks = hiqp.solve(levels).slacks
    # The top level is a smooth convex problem, so its gradient vanishes at the answer.
    np.testing.assert_allclose(levels[0][0].T @ slacks[0], 0, atol=1e-5)
    for depth in range(1, 4):
        alone = hiqp.solve(levels[:depth]).slacks[-1]
        np.testing.assert_allclose(slacks[depth - 1], alone, atol=1e-5)


def exact_least_squares(rows, target):
    """In rational arithmetic, for a matrix of full rank. Of least norm if it is wide."""
    rows, target = (np.vectorize(Fraction)(part) for part in (rows, target))
    wide = len(rows) < len(rows.T)
    table = np.column_stack([rows @ rows.T, target] if wide else [rows.T @ rows, rows.T @ target])
    for index in range(len(table)):
        pivot = table[index] / table[index, index]
        table -= np.outer(table[:, index], pivot)
        table[index] = pivot
    return (rows.T @ table[:, -1] if wide else table[:, -1]).astype(float)


def scales(rng, decades, count):
    return 10.0 ** rng.uniform(-decades, decades, count)


units = pytest.mark.parametrize(("columns", "rows"), [(4, 0), (8, 0), (0, 8), (8, 8)])


@units
def test_equalities_in_any_units_match_exact_arithmetic(columns, rows):
    rng = np.random.default_rng(0)
    for count in [2, 3, 4, 6, 8] * 6:
        weights, unit = scales(rng, rows, count), scales(rng, columns, 4)
        matrix = weights[:, None] * rng.normal(size=(count, 4)) * unit
        target = weights * rng.normal(size=count) * scales(rng, 12, 1)
        x = hiqp.solve([(matrix, target, target)]).x
        np.testing.assert_allclose(x, exact_least_squares(matrix, target), rtol=1e-8)


@both_solvers
@units
def test_feasible_levels_are_met_in_any_units(solver, columns, rows):
    rng = np.random.default_rng(1)
    for _ in range(25):
        point, unit, size = rng.normal(size=6), scales(rng, columns, 6), scales(rng, 12, 1)
        levels, weights = [], scales(rng, rows, (5, 3))
        for weight in weights:
            matrix = rng.normal(size=(3, 6))
            lower = matrix @ point - rng.choice([0, 0.1, 1, np.inf], 3)
            upper = matrix @ point + rng.choice([0, 0.1, np.inf], 3)
            levels.append(
                (weight[:, None] * matrix * unit, size * weight * lower, size * weight * upper)
            )
        assert np.abs(hiqp.solve(levels, solver).slacks / weights / size).max() < 1e-9


@both_solvers
@pytest.mark.parametrize("decades", [0, 4, 8])
def test_a_planted_optimum_is_found_in_any_units(solver, decades):
    """The slacks of the second level are balanced by multipliers on three rows of the first."""
    rng = np.random.default_rng(2)
    for _ in range(25):
        point, held, wanted = rng.normal(size=5), rng.normal(size=(8, 5)), rng.normal(size=(9, 5))
        slacks = np.append(rng.uniform(0.5, 1, 7), [0, 0])
        wanted[0] -= (slacks @ wanted + rng.uniform(0.5, 1, 3) @ held[:3]) / slacks[0]
        room = np.append([0, 0, 0], rng.random(5))
        unit, weights = scales(rng, decades, 5), scales(rng, decades, 8)
        levels = [
            (weights[:, None] * held * unit, -np.inf, weights * (held @ point + room)),
            (wanted * unit, -np.inf, wanted @ point - slacks + (slacks == 0)),
        ]
        np.testing.assert_allclose(hiqp.solve(levels, solver).x * unit, point, atol=1e-9)


@both_solvers
@pytest.mark.parametrize("decades", [0, 8])
def test_the_least_norm_is_in_the_variables_as_given(solver, decades):
    """x = A' multipliers, with positive multipliers on the rows that it touches."""
    rng = np.random.default_rng(3)
    for _ in range(25):
        matrix = rng.normal(size=(5, 4)) * scales(rng, decades, 4)
        x = rng.uniform(0.5, 1) * matrix[0]
        lower = matrix @ x - np.append(0, rng.random(4)) * (np.abs(matrix) @ np.abs(x))
        np.testing.assert_allclose(hiqp.solve([(matrix, lower, np.inf)], solver).x, x, rtol=1e-8)


@pytest.mark.parametrize("angle", [1e-4, 1e-8, 1e-10, 1e-12])
@pytest.mark.parametrize("split", [0, 1, 2], ids=["together", "apart", "after the pair"])
def test_nearly_parallel_equalities_both_count(angle, split):
    rng = np.random.default_rng(4)
    for _ in range(20):
        matrix = np.linalg.qr(rng.normal(size=(4, 4))).Q
        matrix[1] = matrix[0] + angle * matrix[1]
        target = matrix @ rng.normal(size=4)
        levels = [(matrix[p], target[p], target[p]) for p in (slice(split), slice(split, 4))]
        expected = exact_least_squares(matrix, target)
        np.testing.assert_allclose(hiqp.solve(levels).x, expected, atol=1e-15 / angle)


@both_solvers
@pytest.mark.parametrize("angle", [1e-4, 1e-8, 1e-11])
def test_a_thin_wedge_is_entered_at_its_tip(solver, angle):
    rng = np.random.default_rng(5)
    for _ in range(20):
        across, along, _ = np.linalg.qr(rng.normal(size=(3, 3))).Q
        tip, sides = 2 * along + rng.normal() * across, np.outer([1, -1], across) + angle * along
        x = hiqp.solve([(sides, sides @ tip, np.inf)], solver).x
        np.testing.assert_allclose(x, tip, atol=1e-14 / angle)


@pytest.mark.parametrize("decades", [0, 8])
def test_rows_that_differ_only_by_rounding_are_dependent(decades):
    rng = np.random.default_rng(6)
    for rank in [2, 3, 4, 5] * 25:
        matrix = rng.normal(size=(7, rank)) @ rng.normal(size=(rank, 6))
        mixed, target = rng.normal(size=(3, 7)) @ matrix, rng.normal(size=7)
        unit = scales(rng, decades, 6)
        slacks = hiqp.solve([(matrix * unit, target, target), (mixed * unit, 1, 1)]).slacks
        x = np.linalg.lstsq(matrix, target, rcond=1e-10)[0]
        expected = np.append(matrix @ x - target, mixed @ x - 1)
        np.testing.assert_allclose(np.hstack(slacks), expected, atol=1e-8)


def test_a_row_left_by_cancellation_is_dependent():
    rng = np.random.default_rng(8)
    for row in rng.normal(size=(50, 1, 3)):
        x = hiqp.solve([(row, 1, 1), (1.01 * row - row, 1, 1)]).x
        np.testing.assert_allclose(x, np.linalg.pinv(row)[:, 0])


def test_the_cosine_of_a_right_angle_is_zero():
    levels = [([[0, 1]], 0, 0), ([[np.cos(np.pi / 2), 1]], 1, 1), (np.eye(2), 3, 3)]
    assert hiqp.solve(levels).x == pytest.approx([3, 0])


def test_a_column_of_rounding_is_never_used_to_meet_a_level():
    rows = np.array([[1, np.cos(np.pi / 2)], [1, -np.cos(np.pi / 2)]])
    assert hiqp.solve([(rows, 1, 1)]).x == pytest.approx([1, 0])
    with pytest.raises(hiqp.SolverError, match="column 1"):
        hiqp.solve([(rows, [1, 2], [1, 2])])


@both_solvers
def test_more_rows_may_meet_at_a_corner_than_there_are_variables(solver):
    rng = np.random.default_rng(7)
    for _ in range(60):
        walls, target = rng.integers(-1, 2, (10, 4)), rng.normal(size=4)
        x = hiqp.solve([(walls, -np.inf, 0), (np.eye(4), target, target)], solver).x
        # A point is the sum of its projections on a cone and on the polar cone.
        np.testing.assert_allclose(x, target - nnls(walls.T, target)[0] @ walls, atol=1e-9)


@pytest.mark.parametrize("claim", [None, 1.0, np.nan])
def test_a_back_end_that_fails_or_lies_is_not_believed(monkeypatch, claim):
    def minimise(self, hessian, gradient, rows, lower, upper):
        return (
            None if claim is None else (np.full(len(gradient), claim), np.full(len(rows), -claim))
        )

    monkeypatch.setattr(type(hiqp.make_backend("daqp")), "minimise", minimise)
    # The origin breaks all three rows, but the answer, x = 2, is at a bound of only one.
    levels = [([[0]], 0, 0), ([[1], [1], [1]], [1, 2, 1.5], np.inf)]
    with pytest.raises(hiqp.SolverError, match="level 1"):
        hiqp.solve(levels)


def test_an_answer_beyond_the_range_of_floats_raises():
    with pytest.raises(hiqp.SolverError, match="level 1"):
        hiqp.solve([([[1, 0]], 1, 1), ([[0, 1e-200]], 1e200, 1e200)])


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
    ("level", "fault"),
    [
        (([[1]], 0), "three items"),
        (None, "three items"),
        (([[1], [1, 2]], 0, 1), "A is ragged"),
        (([["1"]], 0, 1), "A .* not text"),
        (([[1]], 0, "high"), "upper .* not text"),
        ((np.array([[1j]]), 0, 1), "A .* not complex"),
        (([[1]], None, 1), "lower .* not None"),
        (([[[1]]], 0, 1), "3 dimensions"),
        (([[]], 0, 1), "no columns"),
        (([[1, 2]], 0, 1), "2 columns, .* have 1"),
        (([[1]], [0, 0], 1), "lower .* each of 1 rows"),
        (([[np.nan]], 0, 1), "A holds NaN"),
        (([[1]], [np.nan], [1]), "lower holds NaN"),
        (([[np.inf]], 0, 1), "A should be finite"),
        (([[10**400]], 0, 1), "too large"),
        (([[1], [1]], [0, 2], 1), "row 1's lower bound 2"),
        (([[1]], np.inf, np.inf), "lower bound inf"),
    ],
)
def test_malformed_levels_are_refused(level, fault):
    with pytest.raises(ValueError, match=f"level 1: .*{fault}"):
        hiqp.solve([([[1]], [0], [0]), level])


@pytest.mark.parametrize("empty", [([], [], []), (np.empty((0, 2)), 0, 1)])
def test_levels_may_be_empty_or_sparse(empty):
    solution = hiqp.solve([empty, (csr_array([[1, 1]]), 2, 2), empty])
    assert solution.x == pytest.approx([1, 1])
    assert [len(slacks) for slacks in solution.slacks] == [0, 1, 0]


@both_solvers
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda used: pickle.loads(pickle.dumps(used))])
def test_a_used_back_end_can_be_copied(solver, clone):
    backend = hiqp.make_backend(solver)
    problem = np.eye(2), np.zeros(2), np.ones((1, 2)), np.array([2.0]), np.array([3.0])
    backend.minimise(*problem)
    for each in clone(backend), backend:
        assert each.minimise(*problem)[0] == pytest.approx([1, 1], abs=1e-4)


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
