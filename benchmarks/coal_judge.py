"""A second judge among meshes and clouds: coal's distances, from PyBullet's own Panda file.

It shares neither the arm's model nor any search with the filter or with the audit.
"""

from pathlib import Path

import coal
import numpy as np
import pybullet_data
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from stess_ray.arms.engine import bullet

_URDF = str(Path(pybullet_data.getDataPath(), "franka_panda/panda.urdf"))
_LINKS = (*range(7), 8, 9, 10)  # all that move and have a mesh, with the fingers closed
_SKIN = 0.001  # m that PyBullet adds to a mesh
_SPECK = np.array([[0, 0, 0], [1e-6, 0, 0], [0, 1e-6, 0]])  # coal measures only to triangles


class CoalJudge:
    """For the Panda with its hand, at the origin."""

    def __init__(self, surface):
        self._client = bullet.connect(bullet.DIRECT)
        self._arm = bullet.loadURDF(_URDF, useFixedBase=True, physicsClientId=self._client)
        flags = {"flags": bullet.MESH_DATA_SIMULATION_MESH, "physicsClientId": self._client}
        points = [np.array(bullet.getMeshData(self._arm, link, **flags)[1]) for link in _LINKS]
        self._hulls = [_hull(corners) for corners in points]
        self._radii = np.array([np.linalg.norm(corners, axis=1).max() for corners in points])
        self._surface, self._radius = _tree(surface), getattr(surface, "radius", 0)
        self._measured, self._gaps = np.zeros((len(_LINKS), 7)), np.full(len(_LINKS), -np.inf)
        self._request = coal.DistanceRequest()
        self._request.enable_signed_distance = False

    def least_gap(self, joint_rows, below=np.inf):
        """Over all rows. Of a gap that is not `below`, the result may say only that."""
        for q in joint_rows:
            bullet.resetJointStatesMultiDof(
                self._arm, range(7), q[:, None].tolist(), physicsClientId=self._client
            )
            states = bullet.getLinkStates(self._arm, _LINKS, 0, 1, self._client)
            poses = np.array([state[0] + state[1] for state in states])
            change = poses - self._measured
            # Two quaternions that are d apart differ by a turn that moves a point by under 2 d r.
            moved = np.linalg.norm(change[:, :3], axis=1)
            moved += 2 * np.linalg.norm(change[:, 3:], axis=1) * self._radii
            for link in np.flatnonzero(self._gaps - moved < below):
                self._measured[link], self._gaps[link] = poses[link], self._gap(link, poses[link])
                below = min(below, self._gaps[link])
        return below

    def _gap(self, link, pose):
        turn = np.reshape(bullet.getMatrixFromQuaternion(pose[3:]), (3, 3))
        hull = self._hulls[link], coal.Transform3s(turn, pose[:3])
        gap = coal.distance(*self._surface, *hull, self._request, coal.DistanceResult())
        return gap - _SKIN - self._radius


def _hull(points):
    hull, corners, faces = ConvexHull(points), coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    corners.extend(list(points[hull.vertices]))
    for face in np.searchsorted(hull.vertices, hull.simplices).tolist():
        faces.append(coal.Triangle(*face))
    return coal.Convex(corners, faces)


def _tree(surface):
    vertices, triangles = surface.geometry.vertices, surface.geometry.triangles
    if triangles is None:
        vertices = (vertices[:, None] + _SPECK).reshape(-1, 3)
        triangles = np.arange(len(vertices)).reshape(-1, 3)
    tree = coal.BVHModelOBBRSS()
    tree.beginModel(len(triangles), len(vertices))
    tree.addVertices(vertices)
    tree.addTriangles(triangles.astype(np.int64))
    tree.endModel()
    rotation = Rotation.from_quat(surface.quat_xyzw).as_matrix()
    return tree, coal.Transform3s(rotation, np.array(surface.position))
