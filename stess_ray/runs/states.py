"""All that a run needs to go on, as .npz files of plain arrays and one JSON text."""

import json
import logging
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from stess_ray.config import ConfigError
from stess_ray.exchange import Spaces, State
from stess_ray.runs import FORMAT_VERSION
from stess_ray.runs.checkpoints import require_known_format
from stess_ray.runs.files import replacing, sync
from stess_ray.runs.migrations import upgrade_state
from stess_ray.view import View

_log = logging.getLogger(__name__)
_ARRAY = "$array"


class StateFiles:
    """Keeps the newest whole state and the one before it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._newest_whole: Path | None = None

    def save(self, state: State) -> None:
        older = self.files()
        number = int(older[-1].stem.removeprefix("state-")) + 1 if older else 1
        path = self._folder / f"state-{number:07d}.npz"
        with replacing(path) as file:
            _write(file, state)
        sync(self._folder)
        for other in set(older) - {self._newest_whole}:
            other.unlink()
        self._newest_whole = path

    def load(self) -> State:
        """The newest whole state, or an empty one if none was saved."""
        files = self.files()
        for path in reversed(files):
            with path.open("rb") as file:
                try:
                    version, state = _read(file)
                except Exception as error:  # damage shows as nearly any kind
                    _log.warning("%s is damaged (%s); trying the checkpoint before it", path, error)
                    continue
            require_known_format(path, version)
            self._newest_whole = path
            return upgrade_state(state, version)
        if files:
            raise ConfigError(f"{self._folder}: every checkpoint is damaged")
        return {}

    def files(self) -> list[Path]:
        return sorted(self._folder.glob(f"state-{'[0-9]' * 7}.npz"))


def stored_spaces(state: State) -> Spaces | None:
    """Those that the state's learner was made for. Formats 2 and 3 did not keep them."""
    if "spaces" not in state:
        return None
    spaces = Spaces(**state["spaces"])
    return spaces._replace(view=spaces.view and View(*spaces.view))  # JSON has made a list of it


def _write(file: BinaryIO, state: State) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = f"array{len(arrays)}"
        arrays[name] = array
        return {_ARRAY: name}

    text = np.frombuffer(json.dumps(state, default=set_aside).encode(), np.uint8)
    np.savez(file, format=FORMAT_VERSION, json=text, **arrays)


def _read(file: BinaryIO) -> tuple[int, State]:
    if name := zipfile.ZipFile(file).testzip():
        raise ValueError(f"the checksum of {name} is wrong")
    file.seek(0)
    with np.load(file, allow_pickle=False) as stored:
        if (version := int(stored["format"])) > FORMAT_VERSION:
            return version, {}

        def take_back(mapping: dict[str, Any]) -> Any:
            return stored[mapping[_ARRAY]] if isinstance(mapping.get(_ARRAY), str) else mapping

        return version, json.loads(stored["json"].tobytes(), object_hook=take_back)
