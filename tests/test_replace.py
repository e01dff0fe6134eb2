import pytest
import torch
import torch.nn.functional as F
import torchvision
from torch import nn
from torch.testing import assert_close

from signrelu import SignReLU, SignReLUError, replace_activations


def test_resnet18_trains_with_signrelu():
    torch.manual_seed(0)
    model = replace_activations(torchvision.models.resnet18(num_classes=4), "signrelu")
    kinds = [type(module) for module in model.modules()]
    assert (kinds.count(SignReLU), kinds.count(nn.ReLU)) == (9, 0)
    x, labels, losses = torch.randn(8, 3, 32, 32), torch.arange(8) % 4, []
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(F.cross_entropy(model(x), labels))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 2


def test_each_place_gets_its_own_instance_and_gates_stay():
    shared = nn.ReLU()
    model = nn.Sequential(nn.Linear(2, 2), shared, nn.Linear(2, 2), shared, nn.Sigmoid())
    replace_activations(model.double().eval(), "signrelu:learnable=true")
    assert model[1].a is not model[3].a
    assert (model[1].a.dtype, model[1].training) == (torch.float64, False)
    assert type(model[4]) is nn.Sigmoid


def test_a_transformers_fused_inference_uses_the_new_activation():
    layer = nn.TransformerEncoderLayer(8, 2, 16, 0, nn.ReLU(), batch_first=True)
    replace_activations(layer, torch.sin)
    x = torch.randn(2, 3, 8)
    in_training = layer(x)
    with torch.no_grad():
        assert_close(layer.eval()(x), in_training)


def test_a_model_with_nothing_to_replace_is_an_error():
    with pytest.raises(SignReLUError, match="no activation module"):
        replace_activations(nn.Linear(2, 2))
