# The arms and tools that ship. The first arm is the default.
arms:
  panda:
    urdf: panda.urdf
    defaults: &franka {tool: hand, home: [0, -0.785, 0, -2.356, 0, 1.571, 0.785]}
    tip_link: flange
    max_acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
    unchecked:
      # Near the stops of joint 6, their convex hulls overlap where the castings do not.
      - [link5, link7]
      # These cannot meet within the joint limits, as a test confirms on PyBullet's meshes.
      - [link0, [link2, link3, link4]]
      - [link1, [link3, link4]]
      - [link2, link4]
      - [link3, [link5, link6, link7, hand, fingers]]
      - [link4, [link6, link7, hand, fingers]]
      - [link5, [fingers, rod]]
      - [link6, [hand, fingers, rod]]

  # From franka_description 1.0.1 and libfranka's rate_limiting.h. It has the Panda's kinematics.
  fr3:
    urdf: panda.urdf
    defaults: *franka
    tip_link: flange
    lower: [-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159]
    upper: [2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159]
    max_velocity: [2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26]
    max_acceleration: [10, 10, 10, 10, 10, 10, 10]
    # Toward a stop that is d away, the speed is at most sqrt(slope d) - offset.
    slowdown:
      slope: [12, 5.17, 7, 8, 34, 11, 34]
      offset: [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35]
      lower: [-2.7501, -1.7918, -2.9065, -3.0481, -2.8101, 0.54092, -3.0196]
      upper: [2.7501, 1.7918, 2.9065, -0.1458, 2.8101, 4.5205, 3.0196]
    # How far Franka's collision meshes of the FR3 stand out from the Panda's, in metres.
    padding:
      {link0: 0.0085, link1: 0.0016, link2: 0.0021, link3: 0.0027, link4: 0.0016, link5: 0.0041,
       link6: 0.0029, link7: 0.0019}
    unchecked:
      - [link5, link7]

tools:
  hand: {urdf: hand.urdf, one_hull: [fingers]}
  rod: {urdf: rod.urdf}

# What scene files call the base of these arms.
base_frames: [panda_link0, fr3_link0]
