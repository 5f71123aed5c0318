"""What the page shows of one instant, be it live or replayed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from stess_ray.arms.clearance import HORIZON
from stess_ray.arrays import Array
from stess_ray.viewer.style import shortened


class Moment(NamedTuple):
    q: Array
    gap: float = 0.0
    """Between the fingers."""
    objects: Mapping[str, Array] = {}
    """Positions and xyzw quaternions."""
    info: Mapping[str, Any] = {}
    """Of the step or the reset that it belongs to."""

    @property
    def is_filtered(self) -> bool:
        """Whether the filter changed the action."""
        return bool(self.info.get("blocked_by")) or self.info.get("status", "ok") != "ok"

    def in_words(self) -> list[str]:
        info, status = self.info, self.info.get("status", "ok")
        if blocked_by := info.get("blocked_by"):
            held = f"held back by {', '.join(blocked_by)}"
            status = held if status == "ok" else f"{status}; {held}"
        clearance = f"more than {HORIZON * 1000:.0f} mm"
        if all(info["nearest"]):
            pair = " and ".join(map(shortened, info["nearest"]))
            clearance = f"{info['clearance'] * 1000:.1f} mm, between {pair}"
        contact = "A FORBIDDEN CONTACT" * bool(info["contacts"])
        return [contact, f"Filter: {status}", f"Clearance: {clearance}"]


def moments_of(info: Mapping[str, Any]) -> list[Moment]:
    """One for each tick in the `info` of an environment with `trace=True`."""
    gaps, objects = info.get("gap", np.zeros(len(info["q"]))), info.get("objects", {})
    return [
        Moment(q, float(gaps[tick]), {name: rows[tick] for name, rows in objects.items()}, info)
        for tick, q in enumerate(info["q"])
    ]
