"""The small model as an ONNX graph from unpadded token ids to probabilities."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tweetpulse.labels import SCORED
from tweetpulse_trainer.small_model import DILATIONS


def to_onnx(model: Any) -> bytes:
    """Written by hand because export folds three layers into one table and drops the masks."""
    (frozen,), (projection,), (offset,) = (
        model.get_layer(name).get_weights() for name in ("frozen", "projection", "offset")
    )
    weights = {"table16": (frozen @ projection + offset).astype(np.float16)}
    node = helper.make_node
    nodes = [
        node("Cast", ["table16"], ["table"], to=TensorProto.FLOAT),
        node("Gather", ["table", "ids"], ["tokens"]),
        node("Transpose", ["tokens"], ["vectors"], perm=[0, 2, 1]),
    ]
    vectors = "vectors"
    for dilation in DILATIONS:
        name = f"conv{dilation}"
        kernel, weights[f"{name}.bias"] = model.get_layer(name).get_weights()
        weights[f"{name}.kernel"] = kernel.transpose(2, 1, 0)
        inputs = [vectors, f"{name}.kernel", f"{name}.bias"]
        nodes += [
            node("Conv", inputs, [name], dilations=[dilation], pads=[dilation, dilation]),
            node("Relu", [name], [f"{name}.relu"]),
            node("Add", [vectors, f"{name}.relu"], [vectors := f"{name}.sum"]),
        ]
    for name in ("hidden", "logits"):
        weights[f"{name}.kernel"], weights[f"{name}.bias"] = model.get_layer(name).get_weights()
    nodes += [
        node("ReduceMean", [vectors], ["mean"], axes=[2], keepdims=0),
        node("ReduceMax", [vectors], ["peak"], axes=[2], keepdims=0),
        node("Concat", ["mean", "peak"], ["pooled"], axis=1),
        node("Gemm", ["pooled", "hidden.kernel", "hidden.bias"], ["hidden"]),
        node("Relu", ["hidden"], ["hidden.relu"]),
        node("Gemm", ["hidden.relu", "logits.kernel", "logits.bias"], ["logits"]),
        node("Softmax", ["logits"], ["probabilities"], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("ids", TensorProto.INT32, ["posts", "tokens"])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["posts", len(SCORED)])],
        [numpy_helper.from_array(np.ascontiguousarray(value), name) for name, value in weights.items()],
    )
    exported = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(exported)
    return bytes(exported.SerializeToString())
