"""From settings to a network with its first weights."""

from functools import partial
from pkgutil import resolve_name

import torch
from torch import nn

from signrelu.datasets.streams import Stream, stream
from signrelu.nn.layers import CHANNELS, LRN
from signrelu.nn.networks import Factory, Network, deep_network, paper_network
from signrelu.settings.activations import Activation
from signrelu.settings.recipe import Recipe


def factory(activation: Activation) -> Factory:
    """What makes one layer's instance. A user's activation must have been loaded."""
    if builtin := activation.builtin:
        keywords = {builtin.keywords.get(k, k): v for k, v in activation.settings.items()}
        return partial(resolve_name(builtin.module), **keywords)
    make: Factory = activation.source
    return make


def _norm(recipe: Recipe) -> nn.Module:
    if recipe.norm == "lrn":
        return LRN(recipe.lrn_radius, recipe.lrn_bias, recipe.lrn_alpha, recipe.lrn_beta)
    return nn.BatchNorm2d(CHANNELS) if recipe.norm == "batch" else nn.Identity()


def build_network(activation: Factory, recipe: Recipe, seed: int, classes: int = 10) -> Network:
    if recipe.network == "deep":
        network = deep_network(activation, classes)
    else:
        norm = partial(_norm, recipe)
        network = paper_network(activation, norm, classes, recipe.order == "tutorial")
    weights = stream(seed, Stream.WEIGHTS)
    network.initialise(lambda count: torch.from_numpy(weights.random(count)), recipe.init_scale)
    return network
