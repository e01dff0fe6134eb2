"""The paper's training step in TensorFlow. A script for another Python: it imports none of ours.

Its arguments are a precision and an .npz of ready batches. It answers as `contender.py` does.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import cycle
from typing import Any

import numpy as np
import tensorflow as tf

LAYERS = [  # the weights' shape and sd, and the first bias
    ((5, 5, 3, 64), 0.05, 0.0),
    ((5, 5, 64, 64), 0.05, 0.1),
    ((2304, 384), 0.04, 0.1),
    ((384, 192), 0.04, 0.1),
    ((192, 10), 1 / 192, 0.0),
]


@cache
def training_step(activation: str, size: int) -> Callable[[], Any]:
    a = float(activation.partition(":a=")[2] or 1)
    weights = [tf.Variable(tf.random.truncated_normal(shape, 0, sd)) for shape, sd, _ in LAYERS]
    biases = [tf.Variable(tf.fill(shape[-1:], bias)) for shape, _, bias in LAYERS]

    def activate(x: Any) -> Any:
        return tf.nn.relu(x) if activation == "relu" else tf.where(x >= 0, x, a * tf.nn.softsign(x))

    def descend(x: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            for weight, bias in zip(weights[:2], biases[:2], strict=True):
                x = activate(tf.nn.bias_add(tf.nn.conv2d(x, weight, 1, "SAME"), bias))
                x = tf.nn.lrn(tf.nn.max_pool2d(x, 3, 2, "SAME"), 4, 1, 0.001 / 9, 0.75)
            x = tf.reshape(x, (size, 2304))
            for weight, bias in zip(weights[2:4], biases[2:4], strict=True):
                x = activate(tf.nn.bias_add(x @ weight, bias))
            logits = tf.nn.bias_add(x @ weights[4], biases[4])
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
            loss += 0.004 * (tf.nn.l2_loss(weights[2]) + tf.nn.l2_loss(weights[3]))
        for variable, slope in zip(
            weights + biases, tape.gradient(loss, weights + biases), strict=True
        ):
            variable.assign_sub(0.1 * slope)
        return loss

    graph, ready = tf.function(descend), np.load(sys.argv[2])
    parts = (tf.split(ready[name], len(ready["labels"]) // size) for name in ("images", "labels"))
    batches = cycle(list(zip(*parts, strict=True)))
    return lambda: graph(*next(batches)).numpy()


def main() -> None:
    mixed = sys.argv[1] == "bfloat16"
    tf.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": mixed})
    for line in sys.stdin:
        case, seconds = json.loads(line)
        step, count = training_step(case["activation"], case["size"]), 0
        step()
        began = time.perf_counter()
        while count < 3 or time.perf_counter() - began < seconds:
            step()
            count += 1
        took = (time.perf_counter() - began) / count
        print(json.dumps({"seconds": took, "versions": {"tensorflow": tf.__version__}}), flush=True)


if __name__ == "__main__":
    main()
