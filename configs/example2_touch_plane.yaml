# Thesis 2.2, example 2: the tip touches a plane, and the joint pose gets the freedom that is left.
extends: example1_joint_pose.yaml
filter:
  tasks:
    touch: {type: projection, priority: 3, onto: plane, origin: [0, 0, 0.3], max_error: 0.05}
