"""The separate random streams that one seed fixes.

They are PCG64 uniforms, which stay the same between releases; torch's samplers do not.
"""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    WEIGHTS = 0
    ORDER = 1
    AUGMENTATION = 2
    ACTIVATION = 3  # seeds torch for a stochastic activation
    FAULTS = 4  # the noise of the fault-tolerance probe


def stream(seed: int, purpose: Stream, epoch: int = 0) -> np.random.Generator:
    entropy = np.random.SeedSequence(seed, spawn_key=(int(purpose), epoch))
    return np.random.Generator(np.random.PCG64(entropy))
