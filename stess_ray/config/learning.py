"""The sections that a recipe fills."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field

from stess_ray.config.fields import Count, Fraction, NonNegative, Positive, Section

Input = Literal["tip", "goal", "offset", "velocity", "joints"]


class Learner(Section):
    algorithm: Literal["naf"] = "naf"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    hidden: Annotated[tuple[Annotated[Count, Field(le=8192)], ...], Field(min_length=1)]
    activation: Literal["relu", "tanh"]
    inputs: Annotated[tuple[Input, ...], Field(min_length=1)]
    batch_norm: bool
    squash_mu: bool
    mu_penalty: NonNegative
    min_diagonal: NonNegative
    batch_size: Annotated[Count, Field(ge=2, le=65_536)]
    learning_rate: Positive
    final_learning_rate: Fraction
    gamma: Annotated[NonNegative, Field(lt=1)]
    tau: Annotated[Positive, Field(le=1)]
    policy_tau: Annotated[Positive, Field(le=1)]
    max_gradient_norm: Positive | None
    updates_per_step: Annotated[NonNegative, Field(le=1000)]

    @property
    def prefers_cuda(self) -> bool:
        """Below this much work per update, launching kernels costs more than a GPU saves."""
        work = self.batch_size * sum(a * b for a, b in pairwise(self.hidden))
        return self.device == "cuda" or (self.device == "auto" and work >= 10**8)

    def without_effect(self) -> Iterator[tuple[str, str, str]]:
        """Each key that these settings leave unused, the key that is why, and that in words."""
        if self.squash_mu and self.mu_penalty:
            yield "learner.mu_penalty", "learner.squash_mu", "with learner.squash_mu"


class Replay(Section):
    capacity: Annotated[Count, Field(ge=1000, le=100_000_000)]
    reward: Literal["task", "progress", "steps"]
    reward_scale: Positive
    hindsight: Fraction


class Exploration(Section):
    strategy: Literal["gaussian", "ou", "covariance", "constrained"]
    scale: NonNegative
    final_scale: NonNegative
    decay_episodes: Count
    theta: Fraction
    sigma: NonNegative
    drift_episodes: Count | None = None
