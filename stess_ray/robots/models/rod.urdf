<?xml version="1.0"?>
<!-- The thesis's rod (5.7.1), taken to be of aluminium. -->
<robot name="rod">
  <link name="rod">
    <inertial>
      <origin xyz="0 0 0.15"/><mass value="0.184"/>
      <inertia ixx="0.0013833" ixy="0" ixz="0" iyy="0.0013833" iyz="0" izz="0.0000066"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.15"/><geometry><cylinder radius="0.0085" length="0.3"/></geometry>
    </collision>
  </link>
  <link name="tip"/>
  <joint name="tip" type="fixed">
    <parent link="rod"/><child link="tip"/><origin xyz="0 0 0.3"/>
  </joint>
</robot>
