"""`SafetyFilter.step` among 250 and 2,500 spheres, beside itself among 25."""

from rows.charges import charges, our_filter, show_charges
from rows.figures import show, show_ratio, spread, take_turns
from rows.spheres import ROOM, WORKSPACE, sphere_scene


def run(seed):
    configs = {(25, "the workspace"): sphere_scene(25, seed)}
    for count in (250, 2500):
        for place, box in (("a room", ROOM), ("the workspace", WORKSPACE)):
            configs[count, place] = sphere_scene(count, seed, box)
    rounds = take_turns({key: charges(c, our_filter(c), seed) for key, c in configs.items()}, 15)
    for (count, place), ticks in rounds.items():
        medians, _ = show_charges(f"{count} spheres in {place}", ticks)
        if count == 25:
            few = medians
        elif count == 250:
            show_ratio("over 25 spheres", medians / few, at_most=3)
        else:
            show("over 25 spheres", f"{spread(medians / few)} times")
