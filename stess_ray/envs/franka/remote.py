"""The real arm as a Gymnasium environment."""

import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import gymnasium
from numpy.typing import ArrayLike

from stess_ray.arms.franka.faults import RobotError
from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config import ConfigError, ConfigSource, load_config
from stess_ray.envs.franka.rules import require_confirmed, require_safe

_SECONDS_TO_END = 20
_DIED = "the control process died or hung. Its last command ends at rest"


class FrankaEnv(gymnasium.Env[Any, Array]):
    """The configuration's task on the real arm, which first moves in `reset`.

    The filter is in the control process, where nothing can switch a task off. A fault raises
    `RobotError` once the arm is at rest, or `EpisodeAbandoned` if it was recovered from.
    """

    control_dt = CONTROL_DT

    def __init__(
        self,
        config: ConfigSource,
        overrides: Sequence[str] = (),
        *,
        confirm: str,
        trace: bool = False,
    ) -> None:
        """`confirm` names the tool and the base pose, as in `hand at 0 0 0 yaw 0`."""
        self.config = load_config(config, overrides)
        require_safe(self.config)
        require_confirmed(self.config, confirm)
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that Ctrl-C asks it to brake and does not end it.
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", "stess_ray.envs.franka.control", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._channel = Connection(self._socket.dup().detach())
        self._ended: BaseException | None = None
        try:
            self.observation_space, self.action_space, self.traits = self._ask(self.config, trace)
        except RobotError, ConfigError, KeyboardInterrupt:
            self.close()
            raise

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._ask("reset", {"seed": seed, "options": options})

    def step(self, action: ArrayLike) -> Any:
        return self._ask("step", {"action": action})

    def feasible_actions(self) -> tuple[Array, Array]:
        return self._ask("feasible_actions", {})

    def stop(self) -> None:
        """Brake now, and for good; later calls raise `KeyboardInterrupt`. Safe in a handler."""
        self._ended = self._ended or KeyboardInterrupt()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        """Returns when the arm is at rest. Raises a fault that no call has reported yet."""
        if self._channel.closed:
            return
        self.stop()
        with self._socket, self._channel:
            try:
                self.process.wait(_SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
            with suppress(EOFError, ConnectionError):
                while True:
                    if isinstance(unread := self._channel.recv(), RobotError):
                        raise unread
        if self.process.returncode and not isinstance(self._ended, RobotError):
            raise RobotError(_DIED)

    def _ask(self, *request: object) -> Any:
        if self._ended:
            raise self._ended
        try:
            with suppress(ConnectionError):  # it has ended, and its last message says why
                self._channel.send(request)
            reply = self._channel.recv()
        except EOFError, ConnectionError:
            reply = self._ended or RobotError(_DIED)
        except KeyboardInterrupt:
            self.stop()
            raise
        if isinstance(reply, RobotError):
            self._ended = reply
        if isinstance(reply, BaseException):
            raise reply
        return reply
