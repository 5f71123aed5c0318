"""Makes ROS 1's Python packages visible to the environment whose Python runs this script.

    source /opt/ros/noetic/setup.bash    # not needed for Debian's packages
    .venv/bin/python actors/franka_ros/link_ros.py

Only ROS's own packages are linked. They are pure Python, while the rest of the system's packages
would shadow the environment's, or be compiled for another Python.
"""

import argparse
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

PACKAGES = (
    *("rospy", "rosgraph", "rosmaster", "roslib", "roscpp", "actionlib", "genpy", "genmsg"),
    *("rospkg", "catkin", "catkin_pkg", "defusedxml"),
    *("actionlib_msgs", "geometry_msgs", "rosgraph_msgs", "std_msgs", "trajectory_msgs"),
)
LOCATE = """
import importlib.util, sys
for name in sys.argv[1:]:
    spec = importlib.util.find_spec(name)
    print(spec.submodule_search_locations[0] if spec else "")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default="/usr/bin/python3", help="the Python that has ROS")
    python = parser.parse_args().python
    if not shutil.which(python):
        parser.error(f"{python} does not exist; name ROS's Python with --python")

    found = subprocess.check_output([python, "-c", LOCATE, *PACKAGES], text=True, cwd="/")
    folders = dict(zip(PACKAGES, found.splitlines(), strict=True))
    if missing := [name for name, folder in folders.items() if not folder]:
        parser.error(
            f"{python} lacks {', '.join(missing)}. Source ROS's setup.bash, or on Debian: apt "
            "install python3-rospy python3-rosmaster python3-actionlib python3-trajectory-msgs"
        )

    links = Path(sysconfig.get_path("purelib"), "stess-ros")
    links.mkdir(exist_ok=True)
    for name, folder in folders.items():
        target = Path(folder).resolve()
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(target)
    links.with_suffix(".pth").write_text(f"{links.name}\n")
    print(f"{sys.executable} now sees ROS through {links}")


if __name__ == "__main__":
    main()
