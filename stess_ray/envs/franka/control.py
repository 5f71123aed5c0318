"""The control process. Nothing else runs in it, so no learner or collection can hold it up.

It answers one request at a time, and keeps the arm in hand between them. When the other end of
the channel closes, it brakes, stops the controller and ends.
"""

import select
import sys
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from gymnasium.error import ResetNeeded

from stess_ray.arms.franka.faults import CommunicationError, RobotError
from stess_ray.clock import CONTROL_DT
from stess_ray.config import Config, ConfigError
from stess_ray.exchange import EpisodeAbandoned


def _serve(channel: Connection, config: Config, trace: bool) -> None:
    # Imported here, so that a missing ROS is reported over the channel.
    from stess_ray.arms.franka.link import Link
    from stess_ray.arms.franka.realtime import quicken_python
    from stess_ray.envs.arm import ArmEnv
    from stess_ray.envs.franka.checks import compile_filter
    from stess_ray.envs.franka.rules import tightened
    from stess_ray.envs.franka.steered import SteeredFranka

    recoveries = config.franka.recoveries

    def readable(patience: float = 0.0) -> bool:
        return bool(select.select([channel], [], [], patience)[0])

    def receive() -> Any:
        patience = CONTROL_DT  # a prompt request goes on without a tick between
        while arm.franka.enabled and not readable(patience):
            arm.idle()
            patience = 0.0
        return channel.recv()

    def recover(fault: RobotError) -> EpisodeAbandoned:
        nonlocal recoveries
        fault = arm.franka.halt(fault)
        if not (recoveries and isinstance(fault, CommunicationError)):
            raise fault
        recoveries -= 1
        arm.franka.recover()
        print(
            f"warning: recovered, as it may {recoveries} more times, from: {fault}", file=sys.stderr
        )
        return EpisodeAbandoned(str(fault))

    compile_filter(config)
    with (
        Link() as link,
        closing(
            ArmEnv(
                tightened(config), trace=trace, open_arm=lambda s: SteeredFranka(s, link, readable)
            )
        ) as env,
    ):
        arm: Any = env.arm
        quicken_python()
        reply: Any = env.observation_space, env.action_space, env.traits
        while True:
            channel.send(reply)
            method = None
            try:
                method, arguments = receive()
                if method == "step" and not arm.franka.enabled:
                    raise ResetNeeded("call reset before step")
                reply = getattr(env, method)(**arguments)
            except RobotError as fault:
                reply = recover(fault)
                if method is None:
                    channel.recv()  # the request that this answers
            except (ValueError, ResetNeeded) as mistake:
                reply = mistake


def main() -> None:
    channel = Connection(int(sys.argv[1]))
    with suppress(EOFError, KeyboardInterrupt, ConnectionError):
        try:
            _serve(channel, *channel.recv())
        except (RobotError, ConfigError) as error:
            channel.send(error)


if __name__ == "__main__":
    main()
