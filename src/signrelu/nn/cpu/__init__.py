"""The network's layers as Numba kernels, for channels-last float32 and bfloat16 on a CPU.

Each computes the same function as a stock layer, and `tests/nn` holds it to that layer.
"""
