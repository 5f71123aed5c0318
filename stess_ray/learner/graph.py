"""Replays an update as one CUDA graph, as launching its small kernels costs more than they do."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

_WARM_UPS = 3


class GraphedUpdate:
    """Calls `update` with copies of its arguments, whose shapes never change.

    `state` is every tensor that `update` changes. Warming up leaves it as it was.
    """

    def __init__(
        self,
        update: Callable[..., tuple[Tensor, Tensor]],
        example: Sequence[Tensor],
        state: Sequence[Tensor],
    ) -> None:
        self._arguments = [part.clone() for part in example]
        before = [tensor.clone() for tensor in state]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UPS):
                update(*self._arguments)
        torch.cuda.current_stream().wait_stream(stream)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=stream):
            self._results = update(*self._arguments)
        for tensor, value in zip(state, before, strict=True):
            tensor.copy_(value)

    def __call__(self, *arguments: Tensor) -> tuple[Tensor, Tensor]:
        for slot, argument in zip(self._arguments, arguments, strict=True):
            slot.copy_(argument)
        self._graph.replay()
        return self._results
