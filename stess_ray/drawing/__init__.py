"""Obstacles as triangles and as pixels, for every kind of picture. Safety uses none of it."""
