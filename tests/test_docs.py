import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands import stess

from stess_ray import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target

    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "yaml":
            Path("example.yaml").write_text(block)
            load_config("example.yaml")
        elif language == "sh":
            for line in block.splitlines():
                done = stess(*shlex.split(line, comments=True)[1:])
                assert done.returncode == 0, (line, done.stderr)
