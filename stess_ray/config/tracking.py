"""The margin for an arm that follows its commands only within a tolerance."""

from stess_ray.config.schema import Config

SPARE = 0.0025  # m that stay clear of an arm that is as far off its plan as it may be


def with_room_to_stray(config: Config, tolerance: float) -> Config:
    """Braking keeps half the margin clear, so that half must cover the tolerance."""
    margin = max(config.filter.margin, round(2 * (tolerance + SPARE), 6))
    error = max(config.filter.tracking_error or 0, tolerance)
    widened = config.filter.model_copy(update={"margin": margin, "tracking_error": error})
    return config.model_copy(update={"filter": widened})
