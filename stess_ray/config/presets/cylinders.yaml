# The thesis's three cylinders (5.7.3).
extends: free
scene:
  obstacles:
    - {shape: cylinder, position: [-0.10, 0.10, 0.8], radius: 0.02, length: 0.2}
    - {shape: cylinder, position: [-0.25, 0, 0.8], radius: 0.03, length: 0.2}
    - {shape: cylinder, position: [-0.15, -0.13, 0.8], radius: 0.035, length: 0.2}
