<?xml version="1.0" ?>
<!-- franka_control, set up for stess_ray. Keep stess_controller.yaml beside this file.
     roslaunch stess.launch robot_ip:=172.16.0.2 load_gripper:=false -->
<launch>
  <arg name="robot_ip" />
  <arg name="load_gripper" default="true" />
  <arg name="arm_id" default="panda" />
  <arg name="controller" default="$(dirname)/stess_controller.yaml" />

  <include file="$(find franka_control)/launch/franka_control.launch">
    <arg name="robot_ip" value="$(arg robot_ip)" />
    <arg name="load_gripper" value="$(arg load_gripper)" />
    <arg name="arm_id" value="$(arg arm_id)" />
  </include>

  <!-- roslaunch sets all parameters before it starts a node, and the last value of each wins. -->
  <param name="franka_control/cutoff_frequency" value="1000" />
  <param name="franka_control/rate_limiting" value="true" />
  <param name="franka_state_controller/publish_rate" value="250" />
  <rosparam command="load" file="$(arg controller)" subst_value="true" />

  <!-- Loaded but not started: `stess robot` starts it after its checks and your confirmation. -->
  <node name="stess_controller_spawner" pkg="controller_manager" type="spawner" output="screen"
        args="--stopped stess_controller" />
</launch>
