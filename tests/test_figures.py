import pytest

from signrelu.anatomy import ready
from signrelu.figures.style import looks
from signrelu.settings.protocols import PROTOCOLS


@pytest.mark.parametrize("study", PROTOCOLS)
def test_each_arm_of_a_study_has_a_look_of_its_own(study):
    arms = ready(PROTOCOLS[study].shared["activations"])
    assert len(set(looks(arms).values())) == len(arms)


def test_no_variant_takes_the_plain_activations_look():
    plain, *variants = looks(ready(["elu", *(f"elu:alpha={a}" for a in range(2, 20))])).values()
    assert plain not in variants
