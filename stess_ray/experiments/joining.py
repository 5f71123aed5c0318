"""Joining a running job as an actor."""

import re
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

import gymnasium

from stess_ray.config import Config, ConfigError
from stess_ray.envs import make_env
from stess_ray.runtime.distributed.cluster import connect
from stess_ray.signals import stop_requests

if TYPE_CHECKING:
    from stess_ray.runtime.distributed.guest import GuestSummary


def join_job(
    config: Config,
    address: str,
    job: str,
    label: str,
    env: gymnasium.Env[Any, Any] | None = None,
    on_stop: Callable[[], None] | None = None,
) -> GuestSummary:
    """Act until the job ends, or until Ctrl-C or SIGTERM. `label` names this actor's curves."""
    if not re.fullmatch(r"[\w.-]{1,64}", label):
        raise ConfigError(f"--label: {label!r} should be up to 64 letters, digits, or . _ -")
    if address == "local":
        raise ConfigError("--address: a private Ray has no job to join; use auto or HOST:PORT")
    with ExitStack() as stack:
        env = env or stack.enter_context(closing(make_env(config)))
        stack.enter_context(connect(address))
        from stess_ray.runtime.distributed.guest import Guest

        guest = Guest(config, job, label, env)
        stop = stack.enter_context(stop_requests(on_stop))
        return guest.act(lambda: not stop.is_set())
