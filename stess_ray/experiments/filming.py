"""Records the episodes of an environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium

from stess_ray.config import Config
from stess_ray.envs import make_env
from stess_ray.report.video import Video, open_video

_PAUSE_SECONDS = 0.6  # on the last frame of each episode


class _Filmed(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], video: Video) -> None:
        super().__init__(env)
        self._video = video

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, _ = result = self.env.step(action)
        frames: Any = self.env.render()
        if terminated or truncated:
            frames += frames[-1:] * round(_PAUSE_SECONDS * self.metadata["render_fps"])
        for frame in frames:
            self._video.add(frame)
        return result


@contextmanager
def filmed_env(config: Config, path: Path) -> Iterator[gymnasium.Env[Any, Any]]:
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # Gymnasium's own tasks draw with pygame
    env = make_env(config, "rgb_array_list")
    with open_video(path, env.metadata["render_fps"]) as video:
        yield _Filmed(env, video)
