"""The recipes. Each fits a model and returns it as an ONNX graph from token ids to logits."""
