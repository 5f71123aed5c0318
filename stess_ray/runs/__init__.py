"""Run folders: writing them while training, and reading them afterwards."""

FORMAT_VERSION = 3
"""Format 2 added the state files, and 3 the best policy. Both added keys to summary.json."""
