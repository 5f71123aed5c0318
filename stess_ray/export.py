"""A policy as an ONNX model: raw observations in, actions in the environment's range out."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

from stess_ray.exchange import TrainingError
from stess_ray.policy import Policy

CHECKED = 10_000
_OPSET, _IR_VERSION = 13, 7  # from 2020, so that old runtimes load the model too
_TOLERANCE = 1e-3  # of half the action's range; float32 sums differ by their order
_OPERATORS = {
    np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div", np.negative: "Neg",
    np.matmul: "MatMul", np.minimum: "Min", np.maximum: "Max", np.sign: "Sign", np.sqrt: "Sqrt",
    np.sin: "Sin", np.cos: "Cos", np.tanh: "Tanh",
}  # fmt: skip


class _Value(NDArrayOperatorsMixin):
    """Stands for a batch in NumPy code, and writes what is done to it into a graph."""

    def __init__(self, name: str, nodes: list[Any], constants: list[Any]) -> None:
        self._name, self._nodes, self._constants = name, nodes, constants

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> _Value:
        name = f"{operator.lower()}{len(self._nodes)}"
        inputs = [*map(self._name_of, operands)]
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return _Value(name, self._nodes, self._constants)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **_: Any) -> _Value:
        return self.apply(_OPERATORS[ufunc], *operands)

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> _Value:
        assert function is np.concatenate
        return self.apply("Concat", *given[0], axis=1)

    def __getitem__(self, key: tuple[Any, slice]) -> _Value:
        start, stop, _ = key[1].indices(2**31)
        return self.apply("Slice", self, slice(start), slice(stop), slice(1))

    def _name_of(self, operand: Any) -> str:
        """A slice stands for an index, as all other constants are float32."""
        if isinstance(operand, _Value):
            return operand._name
        is_index, name = isinstance(operand, slice), f"constant{len(self._constants)}"
        array = np.array([operand.stop]) if is_index else np.asarray(operand, np.float32)
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def to_onnx(policy: Policy, description: str) -> bytes:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []
    signal, view, scale = (
        _Value("observation", nodes, constants),
        policy.view,
        policy.to_environment,
    )
    if view:
        signal, frame = view.see(signal)
    for operator, operands in policy.operations():
        signal = signal.apply(operator, signal, *operands)
    if view:
        signal = view.real_action(signal, frame)
    signal = signal * scale.half + scale.middle
    nodes[-1].output[0] = "action"

    observation, action = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])
        for name, size in (("observation", policy.observation_size), ("action", len(scale.half)))
    )
    model = helper.make_model(
        helper.make_graph(nodes, "policy", [observation], [action], constants),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="stess_ray",
        doc_string=description,
    )
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def compare(model: bytes, policy: Policy) -> float:
    """The largest difference between onnxruntime's actions and the policy's. Raises if large."""
    rng = np.random.default_rng(0)
    # Large observations alone would all give clipped actions.
    scales = 10 ** rng.uniform(-2, 0.5, (CHECKED, 1))
    observations = scales * rng.normal(size=(CHECKED, policy.observation_size))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    (actions,) = session.run(None, {"observation": observations.astype(np.float32)})
    differences = np.abs(actions - policy(observations))
    if not (differences <= _TOLERANCE * policy.to_environment.half).all():
        raise TrainingError(f"the ONNX model's actions differ by up to {differences.max():.3g}")
    return float(differences.max())
