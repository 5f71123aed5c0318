"""What the rehearsal robot saw, for judging whoever commanded it."""

import math
from dataclasses import dataclass, field

import numpy as np

from stess_ray.arms.franka.interface import ACCELERATION_CAP, VELOCITY_CAP
from stess_ray.arms.franka.rehearsal.controller import Knot
from stess_ray.arms.protocol import Audit


@dataclass
class Record:
    contacts: int = 0
    """Cycles in which PyBullet's meshes touched."""
    least_clearance: float = math.inf
    top_tip_speed: float = 0.0
    commands: int = 0
    lost: int = 0
    not_finite: int = 0
    not_ending_at_rest: int = 0
    velocity_use: float = 0.0
    """The largest share of the limiter's cap that any command asked for."""
    acceleration_use: float = 0.0
    slipped_seconds: float = 0.0
    """How far its clock fell behind, when this machine was too busy for 1 kHz."""
    events: list[str] = field(default_factory=list)

    def audited(self, audit: Audit, tip_speed: float) -> None:
        self.contacts += audit.contacts
        self.least_clearance = min(self.least_clearance, audit.clearance)
        self.top_tip_speed = max(self.top_tip_speed, tip_speed)

    def commanded(self, knots: list[Knot]) -> None:
        self.commands += 1
        if not knots or any(len(rows) < 2 for _, rows in knots):
            self.not_ending_at_rest += 1
            return
        q, dq = np.array([rows[:2] for _, rows in knots]).swapaxes(0, 1)
        self.not_ending_at_rest += bool(dq[-1].any())
        if not (np.isfinite(q).all() and np.isfinite(dq).all()):
            self.not_finite += 1
            return
        # A cubic's acceleration is largest at an end: |mean| + 6 |slope - mean velocity| / T.
        spans = np.diff([time for time, _ in knots])[:, None]
        bulge = np.abs((q[1:] - q[:-1]) / spans - (dq[1:] + dq[:-1]) / 2)
        ddq = (np.abs(dq[1:] - dq[:-1]) + 6 * bulge) / spans
        self.velocity_use = max(self.velocity_use, (np.abs(dq) / VELOCITY_CAP).max())
        self.acceleration_use = max(self.acceleration_use, (ddq / ACCELERATION_CAP).max(initial=0))
