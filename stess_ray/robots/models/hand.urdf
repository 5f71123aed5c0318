<?xml version="1.0"?>
<!-- The Franka hand with its fingers closed. It is bolted on at an eighth of a turn.
     The inertias are from Franka's franka_description 2.9.0 (Apache-2.0). -->
<robot name="hand">
  <link name="mount"/>
  <link name="hand">
    <inertial>
      <origin xyz="-0.000038 0.011913 0.020726"/><mass value="0.6544"/>
      <inertia ixx="0.00186" ixy="0" ixz="0" iyy="0.0003" iyz="-0.00002" izz="0.00174"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/hand.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/hand.obj"/></geometry></collision>
  </link>
  <link name="fingers">
    <inertial>
      <origin xyz="0 0 0.021968"/><mass value="0.0582"/>
      <inertia ixx="0.0000306" ixy="0" ixz="0" iyy="0.0000171" iyz="0" izz="0.0000171"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/finger.obj"/></geometry></visual>
    <visual><origin rpy="0 0 3.141592653589793"/><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/finger.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/finger.obj"/></geometry></collision>
    <collision><origin rpy="0 0 3.141592653589793"/><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/finger.obj"/></geometry></collision>
  </link>
  <link name="tip"/>
  <joint name="hand" type="fixed">
    <parent link="mount"/><child link="hand"/><origin rpy="0 0 -0.7853981633974483"/>
  </joint>
  <joint name="fingers" type="fixed">
    <parent link="hand"/><child link="fingers"/><origin xyz="0 0 0.0584"/>
  </joint>
  <joint name="tip" type="fixed">
    <parent link="hand"/><child link="tip"/><origin xyz="0 0 0.1034"/>
  </joint>
</robot>
