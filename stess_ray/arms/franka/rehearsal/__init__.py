"""A stand-in for franka_control and its Panda, to try everything without a robot."""
