"""Convex bodies and the distances between them."""
