"""The typed configuration. docs/configuration.md explains every key."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from stess_ray import panda
from stess_ray.config.fields import (
    Coordinate,
    Count,
    Joints,
    NonNegative,
    Number,
    Point,
    Positive,
    Section,
    Whole,
)
from stess_ray.config.franka import Franka
from stess_ray.config.learning import Exploration, Learner, Replay
from stess_ray.config.shapes import MAX_OBSTACLES, Box, Obstacle
from stess_ray.config.tasks import Action, AnyTask, JointLimits, Obstacles, SelfCollision

MAX_TASKS = 60
_TABLE_SIZE = (4.0, 4.0, 0.1)
_word_or_point = Discriminator(lambda value: "<word>" if isinstance(value, str) else "<point>")


class Robot(Section):
    tool: Literal["hand", "rod"] = "hand"
    base_position: Point = (0.0, 0.0, 0.0)
    base_yaw: Number = 0.0
    home: Joints = (0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785)

    @field_validator("home")
    @classmethod
    def _within_limits(cls, home: tuple[float, ...]) -> tuple[float, ...]:
        for joint, (low, q, high) in enumerate(zip(panda.LOWER, home, panda.UPPER, strict=True)):
            if not low <= q <= high:
                raise ValueError(f"joint {joint + 1} should be within [{low}, {high}] radians")
        return home


class Imported(Section):
    """What loading has taken from `scene.file`, which is the end of `scene.obstacles`."""

    offset: Point
    names: tuple[str, ...]


class Scene(Section):
    table_height: Coordinate | None = 0.0
    file: str | None = None
    offset: Point = (0.0, 0.0, 0.0)
    obstacles: tuple[Obstacle, ...] = ()
    imported: Imported | None = Field(default=None, exclude_if=lambda record: record is None)

    @field_validator("obstacles", mode="before")
    @classmethod
    def _not_too_many(cls, obstacles: Any) -> Any:
        if isinstance(obstacles, list | tuple) and len(obstacles) > MAX_OBSTACLES:
            raise ValueError(f"{len(obstacles):,} obstacles exceed the limit of {MAX_OBSTACLES:,}")
        return () if obstacles in (None, "") else obstacles


class ReachTask(Section):
    axes: Literal["xy", "xyz"] = "xyz"
    max_speed: Annotated[Positive, Field(le=2)] = 0.5
    max_steps: Count = 100
    ticks_per_step: Annotated[Count, Field(le=1000)] = 22
    start: Annotated[
        Annotated[Literal["home", "random"], Tag("<word>")] | Annotated[Point, Tag("<point>")],
        _word_or_point,
    ] = "home"
    goal: Annotated[
        Annotated[Literal["random"], Tag("<word>")] | Annotated[Point, Tag("<point>")],
        _word_or_point,
    ] = "random"
    region_low: Point = (0.2, -0.45, 0.03)
    region_high: Point = (0.75, 0.45, 0.7)
    tolerance: Positive = 0.02
    reward: Literal["shaped", "sparse"] = "shaped"
    goal_reward: Number = 500.0
    contact_penalty: NonNegative = 500.0

    @property
    def dimensions(self) -> int:
        return len(self.axes)

    @property
    def is_random(self) -> bool:
        return "random" in (self.start, self.goal)

    @property
    def step_seconds(self) -> float:
        return self.ticks_per_step * panda.CONTROL_DT

    @property
    def step_length(self) -> float:
        """Metres per axis that one step at action 1 covers."""
        return self.max_speed * self.step_seconds

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        low, high = self.region_low, self.region_high
        if low[2] > high[2] or any(low[axis] >= high[axis] for axis in range(self.dimensions)):
            raise ValueError("region_low should be below region_high on every axis")
        return self


class Filter(Section):
    solver: Literal["daqp", "osqp"] = "daqp"
    margin: Annotated[Number, Field(ge=0.003, le=0.2)] = 0.005
    tasks: dict[str, AnyTask] = Field(
        default={
            "joint_limits": JointLimits(),
            "obstacles": Obstacles(priority=1),
            "self_collision": SelfCollision(priority=1),
            "action": Action(priority=4),
        },
        max_length=MAX_TASKS,
    )

    @model_validator(mode="after")
    def _sound_stack(self) -> Self:
        counts = Counter(task.type for task in self.tasks.values())
        if not counts["joint_limits"]:
            raise ValueError("tasks needs one task of type joint_limits")
        for kind in ("joint_limits", "obstacles", "self_collision", "action", "posture"):
            if counts[kind] > 1:
                raise ValueError(f"tasks can hold only one task of type {kind}")
        actions = [task for task in self.tasks.values() if isinstance(task, Action)]
        for name, task in self.tasks.items():
            guards = isinstance(task, Obstacles | SelfCollision)
            if guards and actions and task.priority >= actions[0].priority:  # type: ignore[union-attr]
                raise ValueError(f"tasks.{name} must outrank the action: lower its priority number")
        return self


class Counters(Protocol):
    episodes: int
    env_steps: int


class Train(Section):
    episodes: Count | None = 30
    steps: Count | None = None
    eval_every: Count = 1
    min_evaluations: Whole = 0
    eval_episodes: Annotated[Count, Field(le=1_000_000)] = 1
    checkpoint_seconds: NonNegative = 60.0
    start_from: str | None = None

    def progress(self, done: Counters) -> float:
        """The share of the budget that is spent."""
        if self.steps:
            return min(done.env_steps / self.steps, 1)
        assert self.episodes
        return min(done.episodes / self.episodes, 1)

    @field_validator("start_from")
    @classmethod
    def _from_anywhere(cls, run: str | None) -> str | None:
        return run and str(Path(run).expanduser().absolute())

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.episodes is None and self.steps is None:
            raise ValueError("give episodes or steps")
        return self


class Ray(Section):
    actors: Annotated[Whole, Field(le=1024)] = 0
    address: str = "local"
    job: Annotated[str, Field(min_length=1)] | None = None
    cpus_per_actor: Annotated[Number, Field(ge=0.01)] | None = None
    wait_seconds: Positive = 120.0

    @model_validator(mode="after")
    def _guests_can_reach_it(self) -> Self:
        if self.job and self.address == "local":
            raise ValueError("nobody can join a job on a private Ray; set ray.address=auto")
        return self


class Config(Section):
    seed: Annotated[Whole, Field(lt=2**63)] = 0
    recipe: Literal["default", "thesis"] = "default"
    gymnasium: Annotated[str, Field(min_length=1)] | None = None
    robot: Robot = Robot()
    scene: Scene = Scene()
    task: ReachTask = ReachTask()
    filter: Filter = Filter()
    train: Train = Train()
    learner: Learner
    replay: Replay
    exploration: Exploration
    ray: Ray = Ray()
    franka: Franka = Franka()

    @model_validator(mode="after")
    def _goals_need_the_panda(self) -> Self:
        if self.gymnasium and (self.replay.hindsight or self.replay.reward != "task"):
            raise ValueError("a gymnasium task needs replay.hindsight=0 and replay.reward=task")
        return self

    def bodies(self) -> dict[str, Obstacle]:
        """The table and the obstacles, under names that are unique."""
        bodies: dict[str, Obstacle] = {}
        if self.scene.table_height is not None:
            x, y, _ = self.robot.base_position
            centre = (x, y, self.scene.table_height - _TABLE_SIZE[2] / 2)
            bodies["table"] = Box(position=centre, size=_TABLE_SIZE)
        for index, obstacle in enumerate(self.scene.obstacles):
            name = obstacle.name or f"{obstacle.shape}{index}"
            while name in bodies:
                name += f"#{index}"
            bodies[name] = obstacle
        return bodies
