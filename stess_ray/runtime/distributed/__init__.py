"""Training on Ray: N simulator actors, one replay actor, one learner and one evaluator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from stess_ray.actors.actor import Actor
from stess_ray.config import Config
from stess_ray.exchange import State
from stess_ray.memory import require_memory
from stess_ray.runtime.distributed.cluster import connect
from stess_ray.runtime.shared import spaces_of_run

if TYPE_CHECKING:
    from stess_ray.runtime.distributed.driver import RayRuntime

_ACTOR_BYTES = 200e6  # what one adds; its libraries are shared


@contextmanager
def open_ray_runtime(config: Config, start: State) -> Iterator[RayRuntime]:
    if config.ray.address == "local":
        require_memory("ray.actors", config.ray.actors * _ACTOR_BYTES, in_this_process=False)
    # This refuses a bad scene before Ray starts, and compiles the kernels once for this node.
    with closing(Actor(config, 0)) as trial:
        trial.env.reset(seed=0)
        trial.env.step(trial.spaces.action_low)
    spaces = spaces_of_run(trial.spaces, start)
    with connect(config.ray.address):
        from stess_ray.runtime.distributed.driver import RayRuntime  # only now may Ray be imported

        yield RayRuntime(config, spaces, start)
