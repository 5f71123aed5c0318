<?xml version="1.0"?>
<!-- Franka's published dimensions and limits, with the meshes that PyBullet ships.
     The inertias are from Franka's franka_description 2.9.0 (Apache-2.0). -->
<robot name="panda">
  <link name="link0">
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link0.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link0.obj"/></geometry></collision>
  </link>
  <link name="link1">
    <inertial>
      <origin xyz="0.00033 -0.02204 -0.04762"/><mass value="2.7907"/>
      <inertia ixx="0.0156478" ixy="0.0000053" ixz="-0.0000368" iyy="0.0143988" iyz="-0.0024848" izz="0.0050044"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link1.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link1.obj"/></geometry></collision>
  </link>
  <link name="link2">
    <inertial>
      <origin xyz="0.00038 -0.09211 0.01908"/><mass value="2.542"/>
      <inertia ixx="0.0166243" ixy="0.0000309" ixz="0.0000084" iyy="0.004625" iyz="0.003559" izz="0.0154512"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link2.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link2.obj"/></geometry></collision>
  </link>
  <link name="link3">
    <inertial>
      <origin xyz="0.05152 0.01696 -0.02971"/><mass value="2.2513"/>
      <inertia ixx="0.0063174" ixy="0.0009731" ixz="0.0029253" iyy="0.0086629" iyz="0.0009347" izz="0.006578"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link3.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link3.obj"/></geometry></collision>
  </link>
  <link name="link4">
    <inertial>
      <origin xyz="-0.05113 0.05825 0.01698"/><mass value="2.2037"/>
      <inertia ixx="0.0078459" ixy="-0.0033959" ixz="0.001587" iyy="0.0064954" iyz="-0.0018148" izz="0.0100308"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link4.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link4.obj"/></geometry></collision>
  </link>
  <link name="link5">
    <inertial>
      <origin xyz="-0.00005 0.0373 -0.0928"/><mass value="2.2855"/>
      <inertia ixx="0.0229701" ixy="-0.0000095" ixz="-0.0000206" iyy="0.0209506" iyz="0.0038235" izz="0.0043061"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link5.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link5.obj"/></geometry></collision>
  </link>
  <link name="link6">
    <inertial>
      <origin xyz="0.06572 -0.00371 0.00153"/><mass value="1.353"/>
      <inertia ixx="0.0008796" ixy="-0.0002149" ixz="-0.0001191" iyy="0.002778" iyz="0.0000127" izz="0.002867"/>
    </inertial>
    <visual><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/visual/link6.obj"/></geometry></visual>
    <collision><geometry><mesh filename="package://pybullet_data/franka_panda/meshes/collision/link6.obj"/></geometry></collision>
  </link>
  <link name="link7">
    <inertial>
      <origin xyz="0.00089 -0.00044 0.05491"/><mass value="0.35973"/>
      <inertia ixx="0.0001954" ixy="0.0000017" ixz="0.0000015" iyy="0.0001921" iyz="-0.0000013" izz="0.0001794"/>
    </inertial>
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
