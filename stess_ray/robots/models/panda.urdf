<?xml version="1.0"?>
<!-- Franka's published dimensions and limits, with the meshes that PyBullet ships. -->
<robot name="panda">
  <link name="link0">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link0.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link0.obj"/></geometry></collision>
  </link>
  <link name="link1">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link1.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link1.obj"/></geometry></collision>
  </link>
  <link name="link2">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link2.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link2.obj"/></geometry></collision>
  </link>
  <link name="link3">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link3.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link3.obj"/></geometry></collision>
  </link>
  <link name="link4">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link4.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link4.obj"/></geometry></collision>
  </link>
  <link name="link5">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link5.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link5.obj"/></geometry></collision>
  </link>
  <link name="link6">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link6.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link6.obj"/></geometry></collision>
  </link>
  <link name="link7">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link7.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link7.obj"/></geometry></collision>
  </link>
  <link name="flange"/>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/><axis xyz="0 0 1"/>
    <origin xyz="0 0 0.333" rpy="0 0 0"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/><axis xyz="0 0 1"/>
    <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0"/>
    <limit lower="-1.7628" upper="1.7628" velocity="2.175" effort="87"/>
  </joint>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/><axis xyz="0 0 1"/>
    <origin xyz="0 -0.316 0" rpy="1.5707963267948966 0 0"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/><axis xyz="0 0 1"/>
    <origin xyz="0.0825 0 0" rpy="1.5707963267948966 0 0"/>
    <limit lower="-3.0718" upper="-0.0698" velocity="2.175" effort="87"/>
  </joint>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/><axis xyz="0 0 1"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963267948966 0 0"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/><axis xyz="0 0 1"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <limit lower="-0.0175" upper="3.7525" velocity="2.61" effort="12"/>
  </joint>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/><axis xyz="0 0 1"/>
    <origin xyz="0.088 0 0" rpy="1.5707963267948966 0 0"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="link7"/><child link="flange"/><origin xyz="0 0 0.107"/>
  </joint>
</robot>
