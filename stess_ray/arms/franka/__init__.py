"""The real Panda, through franka_ros. Only the modules that need ROS import it."""
