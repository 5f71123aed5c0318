# The stock trajectory controller, on the velocity interface. `stess robot check` expects these gains.
stess_controller:
  type: velocity_controllers/JointTrajectoryController
  joints:
    - $(arg arm_id)_joint1
    - $(arg arm_id)_joint2
    - $(arg arm_id)_joint3
    - $(arg arm_id)_joint4
    - $(arg arm_id)_joint5
    - $(arg arm_id)_joint6
    - $(arg arm_id)_joint7
  gains:
    $(arg arm_id)_joint1: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint2: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint3: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint4: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint5: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint6: {p: 2.0, i: 0.0, d: 0.0}
    $(arg arm_id)_joint7: {p: 2.0, i: 0.0, d: 0.0}
  velocity_ff:
    $(arg arm_id)_joint1: 1.0
    $(arg arm_id)_joint2: 1.0
    $(arg arm_id)_joint3: 1.0
    $(arg arm_id)_joint4: 1.0
    $(arg arm_id)_joint5: 1.0
    $(arg arm_id)_joint6: 1.0
    $(arg arm_id)_joint7: 1.0
