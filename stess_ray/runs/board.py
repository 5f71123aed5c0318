"""TensorBoard event files, written without torch."""

import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Board:
    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard forgets what earlier files hold from `first_step` on."""
        folder.mkdir(exist_ok=True)
        path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._writer = RecordWriter(path.open("wb", buffering=0))
        self._add(0, file_version="brain.Event:2")
        self._add(first_step, session_log=SessionLog(status=SessionLog.START))

    def scalars(self, group: str, values: Mapping[str, float | None], step: int) -> None:
        """Values that do not apply, given as None or as not finite, are left out."""
        entries = [
            Summary.Value(tag=f"{group}/{name}", simple_value=value)
            for name, value in values.items()
            if value is not None and math.isfinite(value)
        ]
        self._add(step, summary=Summary(value=entries))

    def image(self, tag: str, png: bytes, step: int) -> None:
        entry = Summary.Value(tag=tag, image=Summary.Image(encoded_image_string=png))
        self._add(step, summary=Summary(value=[entry]))

    def close(self) -> None:
        self._writer.close()

    def _add(self, step: int, **content: Any) -> None:
        self._writer.write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
