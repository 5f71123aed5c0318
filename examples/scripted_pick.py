"""Demonstrations for the presets `pick` and `pick_bin`.

stess record pick --function examples/scripted_pick.py:act --out demos
stess train pick replay.demonstrations=demos
"""

import numpy as np


def act(observation):
    tip, gap, is_closing = observation[0:3], observation[6], observation[7]
    yaw, cube, goal = observation[-7], observation[-6:-3], observation[-3:]
    if not is_closing:  # come down on the cube from above
        is_over = np.linalg.norm((cube - tip)[:2]) < 0.01
        way = cube - tip + (0, 0, 0 if is_over else 0.05)
        return [*way / 0.1, -1 if np.linalg.norm(cube - tip) < 0.008 else 1]
    width = 0.04 * (abs(np.cos(yaw)) + abs(np.sin(yaw)))
    if gap > width + 0.003 and cube[2] < 0.03:  # the fingers take their time
        return [0, 0, 0, -1]
    if gap < 0.02:  # they have missed
        return [0, 0, 0.3, 1]
    if np.linalg.norm((goal - cube)[:2]) < 0.03:
        return [*(goal - cube) / 0.1, -1]
    is_high = cube[2] > 0.15  # enough for the bin's walls
    return [*(goal - cube)[:2] / 0.1 * is_high, (0.19 - cube[2]) / 0.1, -1]
