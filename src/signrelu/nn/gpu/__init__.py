"""The network's layers as Triton kernels, for channels-last float32 and bfloat16 on a GPU.

Each takes the arguments of its namesake in `cpu/`. They stand in for torch's slowest layers.
"""
