"""Taking turns, and printing figures with their spread."""

import numpy as np


def take_turns(loops, rounds):
    """What each generator yields, by name. Turns make a busy machine slow all of them alike.

    The first round warms up.
    """
    results = [[next(loop) for loop in loops.values()] for _ in range(rounds + 1)]
    return dict(zip(loops, map(np.array, zip(*results[1:], strict=True)), strict=True))


def spread(values):
    low, middle, high = map(rounded, np.percentile(values, [25, 50, 75]))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def rounded(value):
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def show(label, *figures):
    print(f"  {label:48}", ", ".join(figures), flush=True)


def show_ratio(label, ratios, *, at_least=0.0, at_most=np.inf):
    ratios = np.atleast_1d(ratios)
    target = f"at least {at_least}" if at_least else f"at most {at_most}"
    verdict = "met" if at_least <= np.median(ratios) <= at_most else "MISSED"
    show(label, f"{spread(ratios)} times", f"target {target}: {verdict}")
