"""Message classes, built at run time so that no catkin workspace is needed.

ROS matches a topic's two ends by a hash of field names and types, so those are the interface's.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

from stess_ray.arms.franka.ros import GoalID, GoalStatus, Header, generate_dynamic

_MANAGER = "controller_manager_msgs/"
_RECOVERY = "franka_msgs/ErrorRecovery"
_STANDARD = {
    kind._type: kind._full_text.split("\n=====")[0] for kind in (Header, GoalID, GoalStatus)
}


def build(definitions: dict[str, str]) -> dict[str, Any]:
    """Classes by type name, from their fields with `;` between them."""
    (first, fields), *others = (
        {name: text.replace("; ", "\n") for name, text in definitions.items()} | _STANDARD
    ).items()
    parts = [fields, *(f"MSG: {name}\n{text}" for name, text in others)]
    return generate_dynamic(first, f"\n{'=' * 80}\n".join(parts))


@cache
def as_published(name: str, definition: str) -> Any:
    """The class that a connection's header describes. FrankaState differs between releases."""
    return generate_dynamic(name, definition)[name]


_TYPES = build(
    {
        f"{_MANAGER}ListRequest": "",
        f"{_MANAGER}ListResponse": f"{_MANAGER}ControllerState[] controller",
        f"{_MANAGER}ControllerState": "string name; string state; string type; "
        f"{_MANAGER}HardwareInterfaceResources[] claimed_resources",
        f"{_MANAGER}HardwareInterfaceResources": "string hardware_interface; string[] resources",
        f"{_MANAGER}SwitchRequest": "string[] start_controllers; string[] stop_controllers; "
        "int32 strictness; bool start_asap; float64 timeout",
        f"{_MANAGER}SwitchResponse": "bool ok",
        f"{_RECOVERY}Goal": "",
        f"{_RECOVERY}Result": "",
        f"{_RECOVERY}Feedback": "",
        f"{_RECOVERY}ActionGoal": "Header header; actionlib_msgs/GoalID goal_id; "
        f"{_RECOVERY}Goal goal",
        f"{_RECOVERY}ActionResult": "Header header; actionlib_msgs/GoalStatus status; "
        f"{_RECOVERY}Result result",
        f"{_RECOVERY}ActionFeedback": "Header header; actionlib_msgs/GoalStatus status; "
        f"{_RECOVERY}Feedback feedback",
        f"{_RECOVERY}Action": f"{_RECOVERY}ActionGoal action_goal; "
        f"{_RECOVERY}ActionResult action_result; {_RECOVERY}ActionFeedback action_feedback",
    }
)


def _service(name: str, stem: str) -> SimpleNamespace:
    """Its hash is the wildcard: releases add constants and trailing fields to these services."""
    request, response = (_TYPES[f"{_MANAGER}{stem}{half}"] for half in ("Request", "Response"))
    return SimpleNamespace(
        _type=_MANAGER + name, _md5sum="*", _request_class=request, _response_class=response
    )


ListControllers = _service("ListControllers", "List")
SwitchController = _service("SwitchController", "Switch")
ControllerState = _TYPES[f"{_MANAGER}ControllerState"]
Claim = _TYPES[f"{_MANAGER}HardwareInterfaceResources"]
RecoveryAction, RecoveryGoal = _TYPES[f"{_RECOVERY}Action"], _TYPES[f"{_RECOVERY}Goal"]
