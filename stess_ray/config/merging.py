"""Lays each layer of a configuration over those before it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stess_ray.config.documents import Document, parse_yaml
from stess_ray.config.errors import SECTIONS, place_of, suggest
from stess_ray.config.fields import ConfigError
from stess_ray.config.layers import last_to_set
from stess_ray.config.schema import Filter

_RECIPES = Path(__file__).with_name("recipes.yaml")
_RECIPE_SECTIONS = ("learner", "replay", "exploration")
_EVALUATIONS_IN_A_NEW_BUDGET = 20

Settings = dict[str, Any]


def merge_layers(layers: Sequence[Document]) -> Settings:
    """All that the layers set, over what the recipe fills in."""
    # Tasks merge with the default ones too, so that declaring a task never drops a safety task.
    data: Settings = {"filter": Filter().model_dump(mode="json", include={"tasks"})}
    for layer in layers:
        data = _apply_layer(data, layer)
    if isinstance(data.get("train"), dict):
        data["train"] = data["train"] | _evaluations(layers)
    return _merge(_recipe_settings(data), data)


def _evaluations(layers: Sequence[Document]) -> Settings:
    """`eval_every` holds as it is given, unless a later layer sets a budget that it may not fit."""
    keys = "episodes", "steps", "eval_every", "min_evaluations"
    *budget, every, least = (last_to_set(f"train.{key}", layers) for key in keys)
    if least >= every:
        return {}
    return {"min_evaluations": _EVALUATIONS_IN_A_NEW_BUDGET if max(budget) > every else 0}


def _apply_layer(base: Settings, layer: Document) -> Settings:
    changes = layer.data
    for key in (*SECTIONS, "filter.tasks"):
        if layer.sets(key) and layer.value(key) is None:
            place = place_of(key.split("."), [layer])
            raise ConfigError(f"{place}: {key}: a section cannot be null; change its keys instead")
    if changes.get("recipe", base.get("recipe", "default")) != base.get("recipe", "default"):
        learner = base.get("learner")
        base = {key: value for key, value in base.items() if key not in _RECIPE_SECTIONS}
        if isinstance(learner, dict) and "device" in learner:
            base["learner"] = {"device": learner["device"]}
    if layer.sets("train.episodes") and layer.value("train.episodes") is not None:
        changes = changes | {"train": {"steps": None} | changes["train"]}  # or they would win
    merged = _merge(base, changes)
    if layer.sets("filter.tasks") and isinstance(layer.value("filter.tasks"), dict):
        _remove_null_tasks(merged["filter"]["tasks"], base, layer)
    return merged


def _remove_null_tasks(tasks: Settings, base: Settings, layer: Document) -> None:
    inherited = Document("", base)
    for name in [name for name, task in tasks.items() if task is None]:
        place = f"{place_of(['filter', 'tasks', name], [layer])}: filter.tasks.{name}"
        if name in Filter().tasks:
            raise ConfigError(f"{place}: cannot be removed; write `enabled: false` under it")
        if inherited.depth(["filter", "tasks", name]) < 3:
            others = [other for other in tasks if other != name]
            raise ConfigError(f"{place}: there is no such task to remove; {suggest(name, others)}")
        del tasks[name]


def _merge(base: Any, layer: Any) -> Any:
    """Mappings merge; lists, values and a task that changes its type replace.

    A section, a task or a list that is left blank changes nothing.
    """
    if isinstance(base, dict | list) and layer == "":
        return base
    if not (isinstance(base, dict) and isinstance(layer, dict)):
        return layer
    if "type" in base and layer.get("type", base["type"]) != base["type"]:
        return layer
    return base | {key: _merge(base.get(key), value) for key, value in layer.items()}


def _recipe_settings(data: Settings) -> Settings:
    recipes = parse_yaml(_RECIPES.read_text(), _RECIPES.name).data
    recipe = recipes["thesis" if data.get("recipe") == "thesis" else "default"]
    task = data.get("task")
    if data.get("gymnasium"):
        kind = "gymnasium"
    elif not isinstance(task, dict) or task.get("goal", "random") == "random":
        kind = "any_goal"
    else:
        kind = "fixed_goal_sparse" if task.get("reward") == "sparse" else "fixed_goal"
    settings = _merge(recipe["all"], recipe.get(kind, {}))
    return _merge(settings, recipe.get(str(data.get("gymnasium")), {}))
