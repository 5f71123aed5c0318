# The thesis's three spheres (5.7.2).
extends: free
scene:
  obstacles:
    - {shape: sphere, position: [-0.10, 0.10, 0.77], radius: 0.02}
    - {shape: sphere, position: [-0.25, 0, 0.77], radius: 0.03}
    - {shape: sphere, position: [-0.20, -0.10, 0.77], radius: 0.04}
