"""`stess view` as a user runs it, in Chromium."""

import math
import re
import shutil
import subprocess

import pytest
from commands import STESS
from playwright.sync_api import expect, sync_playwright

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
SLAB = "{shape: box, name: <b>slab</b>, position: [0.4, 0, 0.17], size: [0.3, 0.3, 0.34]}"
WIDTH, HEIGHT = 800, 400
# From 1 m beside the tip, which is then in the middle.
CAMERA = "initialCameraPosition=0.307,-1,0.487&initialCameraLookAt=0.307,0,0.487"
PIXELS_PER_METRE = HEIGHT / 2 / math.tan(math.radians(45 / 2))


@pytest.fixture
def viewer():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    cell = ["reach3d", f"scene.obstacles=[{SLAB}]", "task.goal=[0.4, 0.1, 0.5]"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STESS, "view", *cell, "--port", "0"], text=True, **pipes) as process:
        yield process
        process.kill()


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

        x, y = WIDTH / 2, HEIGHT / 2 - 0.1 * PIXELS_PER_METRE  # on the arrow that points up
        page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y + 0.3 * PIXELS_PER_METRE, steps=3)
        page.mouse.up()
        # The target ends 153 mm below the slab's top, and the fingers keep a margin above that.
        stopped = r"is 1[67]\d mm .*held back by obstacles.*: [5-9]\.\d mm, .* and <b>slab</b>"
        expect(status).to_contain_text(re.compile(stopped), timeout=60_000)

        viewer.terminate()
        assert (*viewer.communicate(timeout=30), viewer.returncode) == ("", "", 0)
        browser.close()
    own = (f"http://{address}/", f"ws://{address}", f"blob:http://{address}/", "data:")
    assert requested and [url for url in requested if not url.startswith(own)] == []
