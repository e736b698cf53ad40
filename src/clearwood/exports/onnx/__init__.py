"""Single-path trees, and ensembles of them, as an ONNX graph in double precision."""
