"""TensorBoard event files, written without torch."""

import math
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter


class Board:
    def __init__(self, folder: Path) -> None:
        self._writer = EventFileWriter(str(folder), flush_secs=2)

    def scalars(self, group: str, values: Mapping[str, float | None], step: int) -> None:
        """Values that do not apply, given as None or as not finite, are left out."""
        entries = [
            Summary.Value(tag=f"{group}/{name}", simple_value=value)
            for name, value in values.items()
            if value is not None and math.isfinite(value)
        ]
        self._add(entries, step)

    def image(self, tag: str, png: bytes, step: int) -> None:
        self._add([Summary.Value(tag=tag, image=Summary.Image(encoded_image_string=png))], step)

    def close(self) -> None:
        self._writer.close()

    def _add(self, entries: list[Summary.Value], step: int) -> None:
        event = Event(wall_time=time.time(), step=step, summary=Summary(value=entries))
        self._writer.add_event(event)
