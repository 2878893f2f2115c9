"""Run an int8 graph's linear layers as 1x1 convolutions.

Without VNNI or AVX-512, OpenVINO multiplies int8 matrices no faster than float ones, but convolves them well.
"""

from typing import Any

import numpy as np

from qa.inference.backends.library import core, openvino

op = openvino.opset13
SWAP = (0, 2, 1)  # Between (1, tokens, width) and a convolution's (1, width, tokens).
ELEMENTWISE = {"Add", "Multiply", "Gelu", "FakeQuantize"}


def multiplies_slowly() -> bool:
    """Whether an int8 layer gets the general kernel here, which packs its weights anew at every call."""
    values = op.parameter([1, 64, 64], np.float32)
    limits = [np.float32(limit) for limit in (0, 1, 0, 1)]
    weights = op.multiply(op.convert(op.constant(np.ones((64, 64), np.int8)), "f32"), np.float32(0.5))
    layer = openvino.Model([op.matmul(op.fake_quantize(values, *limits, 256), weights, False, True)], [values])
    kernels = core.compile_model(layer, "CPU", {"INFERENCE_NUM_THREADS": 1}).get_runtime_model().get_ops()
    return any(kernel.get_rt_info()["primitiveType"].astype(str).startswith("jit_gemm") for kernel in kernels)


def convolve(graph: Any) -> bool:
    """Change `graph` in place, and say if it had int8 layers. Attention goes back to floats, whose kernel is fused."""
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "FakeQuantize" and not any(map(_is_int8_layer, _readers(node))):
            node.output(0).replace(node.input_value(0))
    swapped: dict[str, Any] = {}  # What each transposition made here reads.
    for layer in list(filter(_is_int8_layer, graph.get_ordered_ops())):
        values, weights = (own.get_node() for own in layer.input_values())
        converted, scales = (own.get_node() for own in weights.input_values())
        integers = op.constant(converted.input_value(0).get_node().data[..., None])
        kernel = op.multiply(op.convert(integers, "f32"), scales.data[..., None])
        source = swapped.get(values.get_name()) or op.transpose(layer.input_value(0), SWAP)
        layer.output(0).replace((last := op.convolution(source, kernel, [1], [0], [0], [1])).output(0))
        # What follows joins the convolution's kernel, and two layers in a row then need no transposition.
        while following := _elementwise_after(last):
            for other in following.inputs()[1:]:
                constant = np.array(other.get_source_output().get_node().data, ndmin=3)
                other.replace_source_output(op.constant(constant.transpose(SWAP).copy()).output(0))
            last = following
        readers, back = last.output(0).get_target_inputs(), op.transpose(last, SWAP)
        for reader in readers:
            reader.replace_source_output(back.output(0))
        swapped[back.get_name()] = last
    graph.validate_nodes_and_infer_types()
    return bool(swapped)


def _is_int8_layer(node: Any) -> bool:
    """Quantized (1, tokens, K) values times stored (N, K) weights."""
    inputs = [(own.get_node().get_type_name(), len(own.get_partial_shape())) for own in node.input_values()]
    matches = node.get_type_name() == "MatMul" and inputs == [("FakeQuantize", 3), ("Multiply", 2)]
    return matches and bool(node.get_transpose_b())


def _elementwise_after(node: Any) -> Any:
    """The only reader of `node`, if that works on each value alone and otherwise on constants."""
    reader, *others = _readers(node)
    constants = all(own.get_node().get_type_name() == "Constant" for own in reader.input_values()[1:])
    return reader if constants and not others and reader.get_type_name() in ELEMENTWISE else None


def _readers(node: Any) -> list[Any]:
    return [own.get_node() for own in node.output(0).get_target_inputs()]
