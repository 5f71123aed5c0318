# Thesis 2.2, example 1: go to a joint configuration. Run it with examples/thesis_stacks.py.
extends: reach3d
scene: {obstacles: []}
task: {goal: [0.4, 0, 0.3]}
filter:
  tasks:
    # The preset's limits and collision tasks stay on.
    vertical: {enabled: false}
    walls: {enabled: false}
    action: {enabled: false}
    pose: {type: joint_pose, priority: 4, positions: [0.6, -0.3, 0.2, -1.9, 0.1, 1.8, 0]}
