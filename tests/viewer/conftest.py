from contextlib import ExitStack, closing

import pytest

from stess_ray import load_config
from stess_ray.viewer.page import Page
from stess_ray.viewer.server import listen, open_server


@pytest.fixture
def server():
    with listen(0) as listener, open_server(listener, "test") as server:
        yield server


@pytest.fixture
def open_page(server):
    with ExitStack() as stack:
        yield lambda source, *overrides, run=None: stack.enter_context(
            closing(Page(server, load_config(source, overrides), run))
        )
