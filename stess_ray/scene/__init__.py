"""Convex bodies, meshes and clouds, and the distances between them."""
