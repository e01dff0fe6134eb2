"""Pins what a seed means. If this fails, stored runs no longer answer: raise NUMERICS."""

import numpy as np
import pytest

from signrelu.datasets.streams import Stream, stream
from signrelu.settings.run import NUMERICS
from support import spec, trainer


def test_the_streams():
    found = [stream(7, purpose, 2).random() for purpose in list(Stream)[:3]]
    assert found == [0.3097973919483319, 0.4788951467717453, 0.6318826982780303]


def test_a_runs_identity():
    assert (NUMERICS, spec("signrelu:a=0.5", seed=3).identity) == (1, "d1408d353cb5545398da")


def test_the_first_weights_batch_and_steps():
    ours = trainer("signrelu", batch_size=16)
    first = ours.network.layers()[0].weight[0, 0, 0, :3].tolist()
    assert first == pytest.approx([0.007823441, 0.06881022, -0.002408515])
    assert ours.batches[0][1].tolist() == [6, 2, 6, 1, 1, 6, 5, 2, 2, 1, 4, 3, 2, 7, 1, 6]
    for _ in range(5):
        ours.step()
    losses = [2.303562, 2.420848, 2.471399, 2.237981, 2.214283]
    np.testing.assert_allclose(ours.recent[:5, 0], losses, rtol=1e-4)
    norms = [layer.weight.norm().item() for layer in (*ours.averaged.layers(), ours.averaged)]
    np.testing.assert_allclose(norms, [3.031591, 14.06921, 33.05291, 9.557311, 0.336977], rtol=1e-4)
