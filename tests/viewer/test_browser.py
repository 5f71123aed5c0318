"""`stess view` as a user runs it, in Chromium."""

import io
import math
import re
import shutil
import subprocess

import pytest
from commands import STESS
from PIL import Image
from playwright.sync_api import expect, sync_playwright

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
WIDTH, HEIGHT = 800, 300
# From 1 m beside the tip, which is then in the middle.
CAMERA = "initialCameraPosition=0.4,-1,0.35&initialCameraLookAt=0.4,0,0.35"
PIXELS_PER_METRE = HEIGHT / 2 / math.tan(math.radians(45 / 2))


@pytest.fixture
def viewer(gantry):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STESS, "view", gantry, "--port", "0"], text=True, **pipes) as process:
        yield process
        process.kill()


def is_blue(page, x, y):
    picture = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    red, _, blue = Image.open(io.BytesIO(picture)).convert("RGB").getpixel((0, 0))
    return blue > red + 50


def test_the_arm_follows_the_mouse_and_stops_short_of_an_obstacle(viewer):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page, requested = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}), []
        page.set_default_timeout(60_000)
        page.context.on("request", lambda request: requested.append(request.url))
        page.on("websocket", lambda socket: requested.append(socket.url))
        page.on(
            "console", lambda said: "Content Security" in said.text and requested.append(said.text)
        )
        address = re.search(r"127\.0\.0\.1:\d+", viewer.stdout.readline())[0]
        page.goto(f"http://{address}/?{CAMERA}")
        status = page.get_by_text("from the target")
        expect(status).to_contain_text("The tip is 0 mm", timeout=60_000)

        page.add_style_tag(content=".mantine-Notifications-root {display: none}")  # of slow WebGL
        canvas = page.locator("canvas[data-engine]").bounding_box()
        x, y = canvas["width"] / 2, HEIGHT / 2 - 0.1 * PIXELS_PER_METRE  # on the upward arrow
        assert any(is_blue(page, x, y) for _ in range(200)), "the arrow was never drawn"
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y + 0.25 * PIXELS_PER_METRE, steps=3)
        page.mouse.up()
        # The target ends at a height of 0.1 m, and the ball keeps a margin above the slab.
        stopped = r"is 12\d mm .*held back by obstacles.*: [5-9]\.\d mm, .* and <b>slab</b>"
        expect(status).to_contain_text(re.compile(stopped), timeout=60_000)

        viewer.terminate()
        assert (*viewer.communicate(timeout=30), viewer.returncode) == ("", "", 0)
        browser.close()
    own = (f"http://{address}/", f"ws://{address}", f"blob:http://{address}/", "data:")
    assert requested and [url for url in requested if not url.startswith(own)] == []
