"""Run folders: writing them while training, and reading them afterwards."""

FORMAT_VERSION = 1
