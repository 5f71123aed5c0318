"""STESS: a stack of tasks in which safety outranks the learned action."""

from stess_ray.safety.filter import Command, SafetyFilter, TaskState

__all__ = ["Command", "SafetyFilter", "TaskState"]
