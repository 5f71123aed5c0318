"""`stess verify`, at its default length and at ten times that."""

from rows.processes import show_measures, stess


def run(seed):
    stess("verify", "reach3d", "--steps", 100)  # fills Numba's cache
    for steps in (3000, 30_000):
        verification = stess("verify", "reach3d", f"seed={seed}", "--steps", steps)
        show_measures(f"reach3d, {steps:,} steps", [verification])
