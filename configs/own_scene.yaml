# A Panda with its hand, among your own furniture. Check it before you train:
#   stess show configs/own_scene.yaml
#   stess verify configs/own_scene.yaml
extends: reach3d
scene:
  # A MoveIt or cuRobo file, relative to this one. Its objects are added to `obstacles`.
  file: shelf.scene
  offset: [0, 0, 0]
  # This list replaces the preset's. The table is `table_height`, so it stays.
  obstacles:
    - {shape: cylinder, name: bottle, position: [0.45, -0.25, 0.12], radius: 0.04, length: 0.24}
    - {shape: capsule, name: lamp, position: [0.1, -0.4, 0.6], radius: 0.05, length: 0.3}
task:
  max_speed: 0.3
train:
  steps: 30000
