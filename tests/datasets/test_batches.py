import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from signrelu.datasets.batches import Batches, centre_crops
from signrelu.datasets.images import Split, hold_out
from signrelu.datasets.streams import Stream, stream
from signrelu.settings.recipe import Recipe

IMAGES = np.random.default_rng(0).integers(0, 256, (50, 3, 32, 32), np.uint8)
TRAIN = Split(IMAGES, np.arange(50))  # each label names its image


def batches(seed=0, **recipe):
    return Batches(TRAIN, Recipe(batch_size=8, **recipe), seed, torch.device("cpu"), torch.float32)


def standardised(image):
    return (image - image.mean()) / max(image.std(), 1 / np.sqrt(1728))


@given(seed=st.integers(0, 2**40), step=st.integers(0, 10_000))
def test_a_batch_is_the_recipes_augmentation(seed, step):
    images, labels = batches(seed)[step]
    epoch, within = divmod(step, 6)
    draws = stream(seed, Stream.AUGMENTATION, epoch).random((4, 50)).T[8 * within :]
    for image, label, (top, left, flip, contrast) in zip(images, labels, draws, strict=False):
        top, left = int(9 * top), int(9 * left)
        crop = IMAGES[label, :, top : top + 24, left : left + 24].astype(float)
        crop = crop[..., ::-1] if flip < 0.5 else crop
        means = crop.mean((1, 2), keepdims=True)
        wanted = standardised((crop - means) * (0.2 + 1.6 * contrast) + means)
        np.testing.assert_allclose(image, wanted, atol=1e-5)


def test_an_epoch_repeats_no_image_and_the_next_has_another_order():
    made = batches()
    first, second = (torch.cat([made[6 * e + at][1] for at in range(6)]).tolist() for e in (0, 1))
    assert len(set(first)) == len(set(second)) == 48
    assert first != second


def test_without_augmentation_a_batch_is_the_centre_crops():
    images, labels = batches(crop=False, flip=False, contrast=0)[0]
    wanted = [standardised(IMAGES[label, :, 4:28, 4:28].astype(float)) for label in labels]
    np.testing.assert_allclose(images, wanted, atol=1e-5)
    scored = centre_crops(torch.from_numpy(IMAGES[labels]), torch.float32)
    np.testing.assert_allclose(scored, wanted, atol=1e-5)


def test_a_blank_image_stays_finite():
    blank = torch.full((1, 3, 32, 32), 77, dtype=torch.uint8)
    assert centre_crops(blank, torch.float32).abs().max() == 0


@given(st.lists(st.integers(2, 40), min_size=2, max_size=6))
def test_holding_out_takes_a_share_of_each_class_and_leaks_nothing(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    kept, held = hold_out(Split(np.arange(len(labels)), labels), 0.2)
    assert sorted([*kept.images, *held.images]) == list(range(len(labels)))
    assert np.bincount(held.labels) == pytest.approx([max(1, n / 5) for n in sizes], abs=0.5)
