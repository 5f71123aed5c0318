"""Runs a user's Python file. Making a task comes here, and reading a run never does."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import gymnasium

from stess_ray.cache import digest
from stess_ray.config.errors import suggest
from stess_ray.config.fields import ConfigError
from stess_ray.config.schema import Source


@contextmanager
def blaming(source: Source | None, key: str) -> Iterator[None]:
    """Turns an error in the file's code into a message with its line."""
    try:
        yield
    except ConfigError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if source and frame.filename == source.file]
        if not (source and (lines or isinstance(error, SyntaxError))):
            raise
        line = lines[-1] if lines else getattr(error, "lineno", 0)
        fault = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        raise ConfigError(f"{key}: {source.file}, line {line}: {fault}") from error


def run_file(source: Source, key: str) -> ModuleType:
    """Once in a process. It runs the configuration's copy, so the file need not be on this node."""
    name = f"stess_user_{digest(source.text.encode())}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = source.file
        lines = source.text.splitlines(keepends=True)
        linecache.cache[source.file] = len(source.text), None, lines, source.file  # for tracebacks
        try:
            with blaming(source, key):
                exec(compile(source.text, source.file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def find_class(source: Source, reference: str, key: str) -> Any:
    """The one that `FILE.py:NAME` names."""
    module, name = run_file(source, key), reference.rpartition(":")[2]
    if isinstance(found := getattr(module, name, None), type):
        return found
    own = [n for n, it in vars(module).items() if getattr(it, "__module__", "") == module.__name__]
    raise ConfigError(f"{key}: {source.file} has no class {name!r}; {suggest(name, own)}")


def open_gymnasium(
    reference: str, source: Source | None, **options: Any
) -> gymnasium.Env[Any, Any]:
    """By its id; or from a file, by a class or by an id that the file registers."""
    spec: Any = reference
    if source:
        run_file(source, "gymnasium")
        spec = reference.rpartition(":")[2]
        if spec not in gymnasium.registry:
            kind = find_class(source, reference, "gymnasium")
            steps = getattr(kind, "max_episode_steps", None)
            spec = gymnasium.envs.registration.EnvSpec(spec, kind, max_episode_steps=steps)
    try:
        with blaming(source, "gymnasium"):
            return gymnasium.make(spec, **options)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise ConfigError(f"gymnasium: {error}") from None
