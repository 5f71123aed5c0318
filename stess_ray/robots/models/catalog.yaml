# The arms and tools that ship. The first arm is the default.
arms:
  panda:
    urdf: panda.urdf
    defaults: &franka {tool: hand, home: [0, -0.785, 0, -2.356, 0, 1.571, 0.785]}
    tip_link: flange
    max_acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
    max_speed: 1.7
    max_spin: 2.5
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
    max_speed: 3
    max_spin: 2.5
    # From franka_description 2.9.0.
    inertials:
      link1:
        {mass: 2.927465, position: [0, -0.018125, -0.038604],
         inertia: [0.0239273, 0.0000133, -0.000114, 0.0224822, -0.001995, 0.0063501]}
      link2:
        {mass: 2.935537, position: [0.003183, -0.074322, 0.008815],
         inertia: [0.0419389, 0.0002026, 0.0040778, 0.0251451, -0.0042252, 0.0617021]}
      link3:
        {mass: 2.244901, position: [0.040702, -0.00482, -0.028973],
         inertia: [0.0241014, 0.0024047, -0.0028563, 0.0197405, -0.0021042, 0.0190445]}
      link4:
        {mass: 2.615596, position: [-0.04591, 0.063049, -0.008519],
         inertia: [0.03453, 0.0132255, 0.0101514, 0.0288816, -0.0009763, 0.0412547]}
      link5:
        {mass: 2.327121, position: [-0.001604, 0.029254, -0.097297],
         inertia: [0.0516103, -0.0057152, -0.0035673, 0.0478773, 0.010674, 0.0164236]}
      link6:
        {mass: 1.817038, position: [0.059713, -0.041029, -0.010169],
         inertia: [0.0054123, 0.0061935, 0.0014219, 0.0140583, -0.0013141, 0.0160808]}
      link7:
        {mass: 0.627143, position: [0.004523, 0.008626, -0.016163],
         inertia: [0.0002109, -0.0000243, 0.0000456, 0.0001772, 0.0000874, 0.0000599]}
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
  # The same hand, with fingers that move. Franka gives 50 mm/s, and allows up to 70 N. Fingers that
  # close on a corner wedge an object against a wall with 2.5 times their force, so it is low.
  gripper:
    urdf: hand.urdf
    one_hull: [fingers]
    fingers: {link: fingers, stroke: 0.04, speed: 0.05, force: 10}
  rod: {urdf: rod.urdf}

# What scene files call the base of these arms.
base_frames: [panda_link0, fr3_link0]
# Their other frames, where our name is not just theirs without its prefix: a link, and a place on it.
frame_aliases: {link8: [flange, [0, 0, 0]], hand_tcp: [hand, [0, 0, 0.1034]]}
