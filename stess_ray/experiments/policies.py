"""Chooses one of a run's policies, and rebuilds it if its file is damaged."""

import logging
from contextlib import closing

from stess_ray.config import Config, ConfigError
from stess_ray.exchange import Spaces, State
from stess_ray.learner import make_learner
from stess_ray.runs.checkpoints import Checkpoint, LaterFormat
from stess_ray.runs.folder import RunFolder
from stess_ray.runs.states import stored_spaces

_log = logging.getLogger(__name__)

type Choice = str | int | None
"""`best`, `last`, the episode of a snapshot, or None for `default_choice`."""


def default_choice(run: RunFolder) -> str:
    """The best, unless the run kept none, or stopped with only its untrained policy evaluated."""
    best = run.summary["best"]
    return "best" if best and (best["episode"] or len(run.evaluations["episode"]) > 1) else "last"


def choose_policy(run: RunFolder, choice: Choice = None) -> Checkpoint:
    choice, best = default_choice(run) if choice is None else str(choice), run.summary["best"]
    if choice.isdecimal():
        if not (best and best["episode"] == int(choice)):
            return _snapshot(run, int(choice))
    elif choice not in ("best", "last"):
        raise ConfigError(f"--policy: should be best, last or an episode's number, not {choice!r}")
    elif choice == "best" and not best and (found := run.best_snapshot()):
        return found[0]
    return read_or_rebuild(run, is_best=choice != "last")[0]


def read_or_rebuild(run: RunFolder, is_best: bool) -> tuple[Checkpoint, bool]:
    """The best or the last policy, and whether its file was whole."""
    try:
        return Checkpoint.load(run.best_policy if is_best else run.latest_policy), True
    except LaterFormat:
        raise
    except ConfigError as error:
        rebuilt = _rebuild_best(run) if is_best else _rebuild_last(run)
        if rebuilt is None:
            raise
        _log.warning("%s; rebuilt it as of episode %d", error, rebuilt.episode)
        return rebuilt, False


def _snapshot(run: RunFolder, episode: int) -> Checkpoint:
    if run.snapshot(episode) in (files := run.snapshots()):
        return Checkpoint.load(run.snapshot(episode))
    kept = ", ".join(str(int(file.stem.partition("-")[2])) for file in files)
    raise ConfigError(f"--policy: {run.path} kept none of episode {episode}; it has {kept}")


def _rebuild_best(run: RunFolder) -> Checkpoint | None:
    if arrays := run.states.load().get("best"):
        return Checkpoint.from_arrays(arrays)
    found = run.best_snapshot()
    return found[0] if found else None


def _rebuild_last(run: RunFolder) -> Checkpoint | None:
    """From the newest snapshot or the checkpoint's learner, whichever has learned more."""
    snapshot, saved = next(run.read_snapshots(reversed(run.snapshots())), None), run.states.load()
    if "learner" not in saved or (
        snapshot and snapshot.weights.version >= saved["learner"]["updates"]
    ):
        return snapshot
    return _from_learner(run, saved)


def _from_learner(run: RunFolder, saved: State) -> Checkpoint:
    config, spaces = run.config, stored_spaces(saved) or _spaces_before_format_4(run.config)
    learner = make_learner(config.learner.model_copy(update={"device": "cpu"}), spaces, config.seed)
    learner.restore(saved["learner"])
    episode = saved["summary"]["episodes"]
    return Checkpoint(episode, learner.weights(), spaces.action_low, spaces.action_high, [])


def _spaces_before_format_4(config: Config) -> Spaces:
    """Never for a later run: making its environment could execute a user's task file."""
    from stess_ray.envs import make_env  # slow to import
    from stess_ray.envs.spaces import describe

    with closing(make_env(config)) as env:
        return describe(config, env)
