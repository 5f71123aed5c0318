"""Normalised advantage functions in torch (thesis 2.3.4 to 2.3.7)."""

from stess_ray.learner.naf import Learner

__all__ = ["Learner"]
