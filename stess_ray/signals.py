"""Turns signals into a flag, so that a run never stops in the middle of an update or a file."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests(on_stop: Callable[[], None] | None) -> Iterator[threading.Event]:
    """`on_stop` is for what cannot wait for the flag, such as braking a real arm."""
    stop = threading.Event()

    def request_stop(number: int, _: object) -> None:
        if on_stop:
            on_stop()
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait
        stop.set()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a lost ssh connection, but for nohup
        numbers.append(signal.SIGHUP)
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {n: signal.signal(n, request_stop) for n in numbers if in_main_thread}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def repeat_swallowed_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
    """A `sys.unraisablehook`. Python drops a Ctrl-C that lands in a callback, such as LLVM's."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(unraisable)
