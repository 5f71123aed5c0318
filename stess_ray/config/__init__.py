"""Typed YAML configuration: the schema, presets, recipes, overrides and scene files."""

from stess_ray.config.fields import ConfigError
from stess_ray.config.layers import preset_names
from stess_ray.config.loading import ConfigSource, dump_config, load_config
from stess_ray.config.schema import Config

__all__ = ["Config", "ConfigError", "ConfigSource", "dump_config", "load_config", "preset_names"]
