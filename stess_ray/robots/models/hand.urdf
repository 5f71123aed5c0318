<?xml version="1.0"?>
<!-- The Franka hand with its fingers closed. It is bolted on at an eighth of a turn. -->
<robot name="hand">
  <link name="mount"/>
  <link name="hand">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/hand.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/hand.obj"/></geometry></collision>
  </link>
  <link name="fingers">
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
