"""A module for each format of mesh or cloud. Each raises `ValueError` with what is wrong.

trimesh and pypcd4 do the reading, but pass over much that they cannot read. So these modules hand
them a tidy file, and check that all of it arrived.
"""
