"""A cbfpy barrier filter for the Panda among spheres, with the settings its README advises."""

import os

os.environ["JAX_ENABLE_X64"] = "1"

import jax
import jax.numpy as jnp
import numpy as np
from cbfpy import CBF, CBFConfig

from peers.capsules import CAPSULES, PANDA
from stess_ray.clock import CONTROL_DT

jax.config.update("jax_cpu_enable_async_dispatch", False)

_LINKS, _STARTS, _ENDS, _RADII = map(np.array, zip(*CAPSULES, strict=True))
_GAIN = 10.0  # 1/s
_LIMITS = PANDA.chain
# Modified Denavit-Hartenberg parameters, with the twist in quarter turns.
_DH_A, _DH_D = (0, 0, 0, 0.0825, -0.0825, 0, 0.088), (0.333, 0, 0.316, 0, 0.384, 0, 0)
_DH_TWIST = 0, -1, 1, 1, -1, 1, 1


def _frames(q):
    """The x, y and z axes and the origins of links 1 to 7."""
    (x, y, z), origin, frames = np.eye(3), np.zeros(3), []
    for joint, alpha in enumerate(_DH_TWIST):
        y, z = (y, z) if not alpha else (z, -y) if alpha > 0 else (-z, y)
        origin = origin + _DH_A[joint] * x + _DH_D[joint] * z
        cos, sin = jnp.cos(q[joint]), jnp.sin(q[joint])
        x, y = cos * x + sin * y, cos * y - sin * x
        frames.append(jnp.stack([x, y, z, origin]))
    return jnp.stack(frames)


def _wanted_velocity(q, tip_velocity):
    """Damped least squares for the tip's velocity, with the hand pointing down."""
    frames = _frames(q)
    axes, origins = frames[:, 2], frames[:, 3]
    tip = origins[-1] + PANDA.frames["tip"].pose[2, 3] * axes[-1]
    jacobian = jnp.hstack([jnp.cross(axes, tip - origins), axes[:, :2]])
    tilt = jnp.cross(axes[-1], jnp.array([0.0, 0.0, -1.0]))[:2]
    twist = jnp.concatenate([tip_velocity, _GAIN * tilt])
    return jacobian @ jnp.linalg.solve(jacobian.T @ jacobian + 1e-3 * jnp.eye(5), twist)


class _Barriers(CBFConfig):
    """Spheres, the table and the joint limits. Order 1 commands q', and order 2 commands q''."""

    def __init__(self, config, order):
        spheres, self._order = config.scene.obstacles, order
        self._centres = np.array([sphere.position for sphere in spheres])
        self._apart = np.add.outer(_RADII, [s.radius + config.filter.margin for s in spheres])
        limit = _LIMITS.max_velocity if order == 1 else _LIMITS.max_acceleration
        super().__init__(7 * order, 7, -limit, limit, solver_tol=1e-5, backend="elastiqp")

    def f(self, z):
        return jnp.concatenate([z[7:], jnp.zeros(7)])

    def g(self, z):
        return jnp.eye(len(z))[:, -7:]

    def h_1(self, z):
        if self._order == 1:
            return self._gaps(z)
        return jnp.concatenate([_LIMITS.max_velocity - z[7:], _LIMITS.max_velocity + z[7:]])

    def h_2(self, z):
        return self._gaps(z[:7]) if self._order == 2 else jnp.zeros(0)

    def alpha(self, h):
        return _GAIN * h

    alpha_2 = alpha

    def _gaps(self, q):
        frames = _frames(q)[_LINKS - 1]
        start, end = (
            frames[:, 3] + (local[..., None] * frames[:, :3]).sum(1) for local in (_STARTS, _ENDS)
        )
        axis, offset = (end - start)[:, None], self._centres - start[:, None]
        along = jnp.clip((offset * axis).sum(-1) / ((_ENDS - _STARTS) ** 2).sum(1)[:, None], 0, 1)
        spheres = jnp.linalg.norm(offset - along[..., None] * axis, axis=-1) - self._apart
        table = jnp.minimum(start[:, 2], end[:, 2]) - _RADII
        return jnp.concatenate([spheres.ravel(), table[1:], q - _LIMITS.lower, _LIMITS.upper - q])


def cbf_filter(config, order):
    cbf = CBF.from_config(_Barriers(config, order))

    @jax.jit
    def step(packed):  # one argument, as each costs a transfer
        q, dq, action = packed[:7], packed[7:14], packed[14:]
        wanted = _wanted_velocity(q, config.task.max_speed * action)
        if order == 1:
            return (cbf.safety_filter(q, wanted) - dq) / CONTROL_DT
        return cbf.safety_filter(packed[:14], 4 * _GAIN * (wanted - dq))

    return lambda q, dq, action: np.asarray(step(np.concatenate([q, dq, action])))
