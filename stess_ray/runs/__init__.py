"""Run folders: writing them while training, and reading them afterwards."""

FORMAT_VERSION = 2
"""Format 2 added the state files and more keys in summary.json. Format 1 is read unchanged."""
