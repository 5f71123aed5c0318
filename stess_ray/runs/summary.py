"""What summary.json holds."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from stess_ray.runs import FORMAT_VERSION


@dataclass
class Summary:
    format: int = FORMAT_VERSION
    state: str = "running"
    error: str | None = None
    """Why it failed."""
    on_robot: bool = False
    episodes: int = 0
    env_steps: int = 0
    updates: int = 0
    replay_size: int = 0
    contacts: int = 0
    """Episodes that ended in a contact, in training and in evaluation."""
    training_contacts: int = 0
    least_clearance: float | None = None
    wall_s: float = 0.0
    final: dict[str, float | None] | None = None
    motion: dict[str, float | None] | None = None
    """Jerk, torque, shaking and time stuck, in that evaluation."""
    best: dict[str, Any] | None = None
    """The best evaluation, with its `episode`."""
    recent: dict[str, float | None] | None = None
    """`success_rate` and `return_mean` of the latest training episodes, which have noise."""
    straight_line: dict[str, float | None] | None = None
    checkpoints: int = 0
    lost_steps: int = 0
    """Of `env_steps`, those that went with a dead replay actor."""
    lost_updates: int = 0
    """Those that went with a dead learner, and were done again."""
    restarts: dict[str, int] = field(default_factory=dict)
    guests: list[str] = field(default_factory=list)
    resumes: list[dict[str, Any]] = field(default_factory=list)

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()


def without_nan(figures: Mapping[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in figures.items()}
