"""What import-linter cannot see: who may name the Panda, or NAF."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "stess_ray"


@pytest.mark.parametrize(
    ("word", "homes"),
    [
        ("panda", ("arms/franka/", "envs/franka/")),
        (r"\bnaf\b", ("learner/", "config/learning.py")),
    ],
)
def test_only_its_home_names_it(word, homes):
    files = {str(file.relative_to(PACKAGE)): file.read_text() for file in PACKAGE.rglob("*.py")}
    naming = [name for name, text in files.items() if re.search(word, text, re.IGNORECASE)]
    assert naming and [name for name in naming if not name.startswith(homes)] == []
