"""A policy as an ONNX model: raw observations in, actions in the environment's range out."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from stess_ray.exchange import TrainingError
from stess_ray.policy import Operation, Policy

CHECKED = 10_000
_OPSET, _IR_VERSION = 13, 7  # from 2020, so that old runtimes load the model too
_TOLERANCE = 1e-3  # of half the action's range; float32 sums differ by their order


def to_onnx(policy: Policy, description: str) -> bytes:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    scale = policy.to_environment
    chain = *policy.operations(), Operation("Mul", (scale.half,)), Operation("Add", (scale.middle,))
    for operator, operands in chain:
        inputs = [nodes[-1].output[0] if nodes else "observation"]
        for operand in operands:
            inputs.append(f"constant{len(constants)}")
            constants.append(numpy_helper.from_array(np.asarray(operand, np.float32), inputs[-1]))
        nodes.append(helper.make_node(operator, inputs, [f"{operator.lower()}{len(nodes)}"]))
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
