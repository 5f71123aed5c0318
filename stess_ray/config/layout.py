"""Where an observation holds things in space, which lets a learner use a task's symmetry."""

from typing import Literal, NamedTuple

from stess_ray.config.fields import Section, Whole


class Layout(Section):
    """Each number is the index of an x, which y and z follow. What is achieved is a position too.

    The action begins with the hand's motion along x and y.
    """

    symmetry: Literal["turn", "mirror", "none"] = "turn"
    """The task looks the same from any side; or only mirrored along x or y, as for two fingers."""
    hand: Whole
    points: tuple[Whole, ...] = ()
    """Other positions."""
    vectors: tuple[Whole, ...] = ()
    """Such as velocities. They share one unit."""
    yaws: tuple[Whole, ...] = ()
    """Single angles, of things that look the same after a quarter turn."""
    ignored: tuple[Whole, ...] = ()
    """Single values that the learner is not shown."""


class Laid(NamedTuple):
    """A layout, with where its observations hold what is achieved and the goal."""

    layout: Layout
    achieved: slice
    goal: slice
