"""Saving and restoring, for a learner whose whole state is some tensors."""

from abc import ABC, abstractmethod

from torch import Tensor

from stess_ray.exchange import State
from stess_ray.learner.device import to_tensor


class Resumable(ABC):
    updates: int

    def state(self) -> State:
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}
        return arrays | {"updates": self.updates}

    def restore(self, state: State) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(to_tensor(state[name], tensor.device))
        self.updates = state["updates"]

    @abstractmethod
    def _tensors(self) -> dict[str, Tensor]:
        """All that an update changes."""
