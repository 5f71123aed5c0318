<?xml version="1.0"?>
<!-- The thesis's rod (5.7.1). -->
<robot name="rod">
  <link name="rod">
    <collision>
      <origin xyz="0 0 0.15"/><geometry><cylinder radius="0.0085" length="0.3"/></geometry>
    </collision>
  </link>
  <link name="tip"/>
  <joint name="tip" type="fixed">
    <parent link="rod"/><child link="tip"/><origin xyz="0 0 0.3"/>
  </joint>
</robot>
