"""A policy on disk: plain arrays in an .npz file, so that loading never executes code."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stess_ray import exchange
from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.policy import Policy
from stess_ray.runs import FORMAT_VERSION
from stess_ray.runs.files import replacing


class LaterFormat(ConfigError):
    """Not damage, so nothing may be rebuilt over it."""


def require_known_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise LaterFormat(f"{path}: format {version} is from a later release; upgrade stess_ray")


class Checkpoint(NamedTuple):
    episode: int
    weights: exchange.Weights
    action_low: Array
    action_high: Array
    paths: list[exchange.Path]
    """From its evaluation."""

    def policy(self) -> Policy:
        return Policy(self.weights, self.action_low, self.action_high)

    def as_arrays(self) -> exchange.State:
        arrays: dict[str, Any] = {"format": FORMAT_VERSION, "episode": self.episode}
        arrays |= {"action_low": self.action_low, "action_high": self.action_high}
        arrays |= self.weights._asdict() | {"paths": len(self.paths)}
        for index, walked in enumerate(self.paths):
            arrays |= {f"path{index}_{name}": part for name, part in walked._asdict().items()}
        return arrays

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            np.savez(file, **self.as_arrays())

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
                require_known_format(path, int(stored["format"]))
                return cls.from_arrays(stored)
        except LaterFormat:
            raise
        except Exception as error:  # damage shows as nearly any kind
            raise ConfigError(f"{path}: not a readable checkpoint ({error})") from None

    @classmethod
    def from_arrays(cls, stored: Any) -> Checkpoint:
        weights = exchange.Weights(
            int(stored["version"]),
            stored["flat"],
            tuple(map(int, stored["sizes"])),
            str(stored["activation"]),
            bool(stored["squash_mu"]),
            float(stored["min_diagonal"]),
        )
        paths = [
            exchange.Path(*(stored[f"path{index}_{name}"] for name in exchange.Path._fields))
            for index in range(stored["paths"])
        ]
        return cls(
            int(stored["episode"]), weights, stored["action_low"], stored["action_high"], paths
        )
