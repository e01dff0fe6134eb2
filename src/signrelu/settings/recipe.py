"""How a network is built and trained. The defaults are TensorFlow's CIFAR-10 tutorial's."""

from typing import Annotated, Literal

from pydantic import Field

from signrelu.settings.base import AnyCase, Real, Settings, Whole


class Recipe(Settings):
    """Every field is part of a run's identity."""

    lr: Real = Field(0.1, gt=0, description="Learning rate.")
    batch_size: Whole = Field(128, ge=1, le=4096, description="Images in a training step.")
    optimizer: Annotated[Literal["sgd", "adam"], AnyCase] = Field(
        "sgd", description="sgd (plain) or adam."
    )
    lr_decay: Real = Field(
        0.1, gt=0, le=1, description="Factor on the learning rate at each decay."
    )
    lr_decay_epochs: Whole = Field(350, ge=1, le=10**9, description="Epochs between decays.")
    weight_decay: Real = Field(
        0.004, ge=0, description="L2 penalty on the hidden fully connected weights."
    )
    average_decay: Real = Field(
        0.9999, ge=0, lt=1, description="Largest decay of the weights' moving average."
    )
    init_scale: Real = Field(1.0, gt=0, description="Factor on every initial weight.")
    network: Annotated[Literal["paper", "deep"], AnyCase] = Field(
        "paper", description="paper (Figure 2) or deep (12 fully connected layers of 64 units)."
    )
    order: Annotated[Literal["paper", "tutorial"], AnyCase] = Field(
        "paper", description="The second block pools first (paper) or normalises first (tutorial)."
    )
    norm: Annotated[Literal["lrn", "batch", "none"], AnyCase] = Field(
        "lrn", description="Normalisation after each convolution: lrn, batch or none."
    )
    lrn_radius: Whole = Field(4, ge=0, le=63, description="Channels on each side of LRN's window.")
    lrn_bias: Real = Field(1.0, gt=0, description="LRN's constant term.")
    lrn_alpha: Real = Field(0.001 / 9, ge=0, description="LRN's factor on the window's sum.")
    lrn_beta: Real = Field(0.75, ge=0, description="LRN's exponent.")
    crop: bool = Field(True, description="Train on random 24x24 crops, not the centre one.")
    flip: bool = Field(True, description="Mirror half the training images (never for digits).")
    contrast: Real = Field(0.8, ge=0, lt=1, description="Contrast varies by 1 +- this.")
    holdout: bool = Field(
        False, description="Score on a held-out tenth of the training images, not the test set."
    )
