"""One training run, from a configuration to a run folder."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike

from stess_ray.config import Config
from stess_ray.runs.checkpoints import Checkpoint
from stess_ray.runs.folder import RunFolder
from stess_ray.runs.recorder import Recorder, Summary
from stess_ray.runtime import open_runtime


def train(
    config: Config, out: str | PathLike[str], watch: Callable[[Summary], None] = lambda _: None
) -> Summary:
    """Train into the new folder `out`. Ctrl-C or SIGTERM ends it early and keeps the policy."""
    folder = RunFolder(out)
    folder.require_unused()
    with open_runtime(config) as runtime, _stop_requests() as stop:
        recorder = Recorder(folder, config, runtime.spaces, partial(_paint, config))

        def keep_going() -> bool:
            watch(recorder.summary)
            return not stop.is_set()

        state = "failed"
        try:
            runtime.run(recorder, keep_going)
            state = "finished" if keep_going() else "interrupted"
        except KeyboardInterrupt:
            state = "interrupted"
        finally:
            recorder.close(state)
    return recorder.summary


def _paint(config: Config, checkpoint: Checkpoint) -> dict[str, bytes]:
    if config.gymnasium:
        return {}
    from stess_ray.report.maps import board_pictures  # Matplotlib is slow to import

    return board_pictures(config, checkpoint)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turns signals into a flag, so that a run never stops in the middle of an update or a file."""
    stop = threading.Event()

    def request_stop(number: int, _: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM)
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {n: signal.signal(n, request_stop) for n in numbers if in_main_thread}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
