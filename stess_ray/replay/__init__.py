"""Experience replay: the ring, and the limiter of updates per transition."""

from stess_ray.replay.buffer import Replay

__all__ = ["Replay"]
