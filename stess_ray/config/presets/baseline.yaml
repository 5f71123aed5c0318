# The thesis's baseline (5.7.5): nothing keeps the arm off the cylinders. A contact costs
# task.contact_penalty and ends the episode. The thesis does not give its penalty.
extends: cylinders
filter:
  tasks:
    obstacles: {enabled: false}
