# Thesis 2.2, example 3: the same, but the tip must also stay on one side of a second plane.
extends: example2_touch_plane.yaml
filter:
  tasks:
    avoid:
      type: projection
      priority: 2
      onto: plane
      origin: [0, 0.1, 0]
      direction: [0, 1, 0]
      relation: "<"
