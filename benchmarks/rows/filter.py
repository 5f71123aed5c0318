"""`SafetyFilter.step` among 3 and 25 spheres, beside cbfpy and pink."""

import numpy as np
from peers.cbf import cbf_filter
from peers.pink_ik import pink_filter

from rows.charges import charges, our_filter, show_charges
from rows.figures import show_ratio, take_turns
from rows.spheres import sphere_scene


def run(seed):
    for count in (3, 25):
        config = sphere_scene(count, seed)
        steps = {
            "stess_ray": our_filter(config),
            "cbfpy on accelerations": cbf_filter(config, order=2),
            "cbfpy on velocities": cbf_filter(config, order=1),
            "pink": pink_filter(config),
        }
        rounds = take_turns({name: charges(config, s, seed) for name, s in steps.items()}, 15)
        figures = {name: show_charges(f"{count} spheres, {name}", rounds[name]) for name in steps}
        ours, slow = figures.pop("stess_ray")
        for name, (theirs, _) in figures.items():
            show_ratio(f"faster than {name}", theirs / ours, at_least=10)
        show_ratio("p99 over the median", slow / np.median(ours), at_most=5)
