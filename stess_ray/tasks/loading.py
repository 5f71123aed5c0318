"""Makes the task that a configuration names. For a user's own, that runs their file."""

from difflib import get_close_matches
from inspect import signature
from typing import TYPE_CHECKING, Any

from stess_ray.config import Config, ConfigError
from stess_ray.config.errors import suggest
from stess_ray.config.user_code import blaming, find_class, run_file
from stess_ray.tasks.carry import Carry, Stack
from stess_ray.tasks.reach import Reach
from stess_ray.tasks.task import Task

if TYPE_CHECKING:
    from stess_ray.tasks.workspace import Workspace

BUILT_IN: dict[str, type[Reach | Carry]] = {
    "reach": Reach,
    "push": Carry,
    "pick": Carry,
    "stack": Stack,
}
_MISSPELT = 0.8  # how like a method of Task a name must be


def make_task(config: Config, workspace: Workspace | None = None) -> Task:
    """Without a workspace, it can only judge observations."""
    settings, source = config.task, config.sources.task
    kind = find_class(source, settings.type, "task.type") if source else BUILT_IN[settings.type]
    if not issubclass(kind, Task):
        raise ConfigError(f"task.type: write `class {kind.__name__}(stess_ray.Task)`")
    if kind.success is Task.success and kind.reward is Task.reward:
        raise ConfigError(f"task.type: {kind.__name__} needs a method `success` or `reward`")
    for method in ("start", "place_objects", "reset", "observe", "success", "reward"):
        if getattr(kind, method) is getattr(Task, method):
            for name in get_close_matches(method, vars(kind).keys() - dir(Task), 1, _MISSPELT):
                if callable(getattr(kind, name)):
                    raise ConfigError(
                        f"task.type: nothing calls {name!r}; did you mean {method!r}?"
                    )
    if len(signature(kind).parameters) != 1:
        raise ConfigError(
            "task.type: begin `__init__(self, config)` with `super().__init__(config)`"
        )
    own = [
        name for name in dir(kind) if name not in dir(Task) and not callable(getattr(kind, name))
    ]
    for name in settings.parameters.keys() - own:
        raise ConfigError(
            f"task.parameters: {kind.__name__} has no attribute {name!r}; "
            + (suggest(name, own) if own else "give the class one, with its default")
        )
    with blaming(source, "task.type"):
        task = kind(config)
    if workspace:
        task.workspace = workspace
    return task


def reset_options(task: Task) -> list[str]:
    return list(signature(task.reset).parameters)[2:]


class ClassLoader:
    """Unpickled before a user's task, it runs the file that the task's class is in."""

    def __init__(self, config: Config) -> None:
        self._source = config.sources.task

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        if self._source:
            run_file(self._source, "task.type")
