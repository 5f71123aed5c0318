"""Where a learner's tensors live."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from stess_ray.config import ConfigError
from stess_ray.config.learning import Learner as Settings


def choose_device(settings: Settings) -> torch.device:
    torch.set_num_threads(1)  # faster at these sizes, and the same numbers on any core count
    if settings.prefers_cuda and torch.cuda.is_available():
        return torch.device("cuda")
    if settings.device == "cuda":
        raise ConfigError("learner.device: torch finds no CUDA GPU here; use cpu or auto")
    return torch.device("cpu")


def to_tensor(array: ArrayLike, device: torch.device) -> torch.Tensor:
    """A contiguous copy in float32."""
    return torch.from_numpy(np.array(array, np.float32, order="C")).to(device)
