"""Writes frames to a video file as they come."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
from av.filter import Graph

from stess_ray.arrays import Array
from stess_ray.runs.files import replacing

# Codec, pixel format and the codec's options.
FORMATS: dict[str, tuple[str, str, dict[str, str]]] = {
    ".mp4": ("libx264", "yuv420p", {"crf": "20", "preset": "fast"}),
    ".webm": ("libvpx-vp9", "yuv420p", {"crf": "30", "b": "0", "cpu-used": "4"}),
    ".gif": ("gif", "pal8", {}),
}
_GIF_COLOURS = 64


@contextmanager
def open_video(path: Path, frames_per_second: float) -> Iterator[Video]:
    """The video takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as file,
        closing(Video(file, path.suffix.lower(), frames_per_second)) as video,
    ):
        yield video


class Video:
    def __init__(self, file: BinaryIO, suffix: str, frames_per_second: float) -> None:
        codec, pixels, options = FORMATS[suffix]
        self._rate = Fraction(frames_per_second).limit_denominator(1000)
        self._file = av.open(file, "w", suffix.lstrip("."))
        self._stream: Any = self._file.add_stream(codec, self._rate, options)
        self._codec = cast("av.VideoCodecContext", self._stream.codec_context)
        self._codec.pix_fmt = pixels
        self._filters: Graph | None = None
        self._count = 0

    def add(self, rgb: Array) -> None:
        height, width = (side // 2 * 2 for side in rgb.shape[:2])  # H.264 needs even sides
        frame = av.VideoFrame.from_ndarray(rgb[:height, :width], "rgb24")
        frame.pts, frame.time_base = self._count, 1 / self._rate
        self._count += 1
        self._filters = self._filters or self._prepare(frame)
        self._filters.push(frame)
        self._encode(self._filters)

    def close(self) -> None:
        if self._filters:
            self._filters.push(None)
            self._encode(self._filters)
            self._file.mux(self._stream.encode())
        self._file.close()

    def _encode(self, filters: Graph) -> None:
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                self._file.mux(self._stream.encode(filters.pull()))

    def _prepare(self, first: av.VideoFrame) -> Graph:
        codec, graph = self._codec, Graph()
        codec.width, codec.height = first.width, first.height
        last = graph.add_buffer(
            None, first.width, first.height, first.format, None, first.time_base
        )
        if codec.pix_fmt == "pal8":
            # The first frame chooses the colours, so that no frame has to wait for the last.
            split, use = graph.add("split"), graph.add("paletteuse", "dither=none")
            trim = graph.add("trim", "end_frame=1")
            palette = graph.add("palettegen", f"max_colors={_GIF_COLOURS}")
            graph.link_nodes(last, split, use)
            split.link_to(trim, 1)
            trim.link_to(palette)
            palette.link_to(use, 0, 1)
            last = use
        graph.link_nodes(last, graph.add("buffersink")).configure()
        return graph
