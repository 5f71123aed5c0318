"""Reads the users' own files into a configuration, which then stands alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stess_ray.config.documents import Document, read_text
from stess_ray.config.errors import Misfit
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers.urdf import read_srdf, read_urdf
from stess_ray.config.layers import last_to_set
from stess_ray.config.paths import find_file
from stess_ray.config.task import names_a_file

_NAMED_BY = {
    "robot": ("robot.urdf", "robot.srdf"),
    "task": ("task.type",),
    "gymnasium": ("gymnasium",),
}


def read_sources(data: dict[str, Any], layers: Sequence[Document]) -> dict[str, Any]:
    """A copy that a run holds serves until a later layer names the file again."""
    merged, sources = Document("", data), {}
    for kind, keys in _NAMED_BY.items():
        first, *rest = (merged.value(key) if merged.sets(key) else None for key in keys)
        if not (isinstance(first, str) if kind == "robot" else names_a_file(first)):
            continue
        files = [first, *filter(None, rest)] if kind == "robot" else [str(first).rpartition(":")[0]]
        name, copy = ", ".join(map(str, files)), f"sources.{kind}"
        is_named_anew = any(last_to_set(key, layers) > last_to_set(copy, layers) for key in keys)
        if (
            not is_named_anew
            and merged.sets(f"{copy}.file")
            and data["sources"][kind]["file"] == name
        ):
            sources[kind] = data["sources"][kind]
            continue
        try:
            paths = [_path(str(file)) for file in files]
            text = _read_robot(*paths) if kind == "robot" else read_text(*paths)
        except ConfigError as error:
            raise Misfit(list(keys[0].split(".")), str(error)) from None
        sources[kind] = {"file": name, "text": text}
    return sources


def _path(name: str) -> Path:
    return find_file(name, Path.cwd(), "file") if name.startswith("package://") else Path(name)


def _read_robot(urdf: Path, srdf: Path | None = None) -> str:
    description = read_urdf(urdf)
    if srdf:
        pairs = read_srdf(srdf)
        if not any(description.links.keys() >= set(pair) for pair in pairs):
            raise ConfigError(f"{srdf}: names no two links of {urdf.name}")
        description = description.model_copy(update={"unchecked": pairs})
    return description.model_dump_json()
