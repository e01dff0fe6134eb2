import pytest

from signrelu.publish import exhibits
from support import made_up_comparison

GROUPS = {
    "one": made_up_comparison("cifar10", relu=[70, 72], signrelu=[71, 75]),
    "other": made_up_comparison("fashion_mnist", relu=[90, 80], signrelu=[88, 80]),
}


def test_a_lead_is_paired_within_its_group_and_seed():
    table = exhibits.group_differences(GROUPS, "Group").data.dropna(subset="lead")
    leads = table.set_index(["group", "seed"])["lead"].to_dict()
    assert leads == {("one", 0): 1, ("one", 1): 3, ("other", 0): -2, ("other", 1): 0}


def test_a_caption_names_every_data_set_in_its_figure():
    for draw in (exhibits.group_differences, exhibits.accuracy_by_group):
        assert "CIFAR-10 and Fashion-MNIST" in draw(GROUPS, "Group").caption


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize(
    "draw",
    [
        exhibits.learning_curves,
        exhibits.paired_differences,
        lambda result: exhibits.accuracy_by_group({"one": result}, "Group"),
    ],
)
def test_a_caption_speaks_of_intervals_only_where_seeds_give_them(draw, seeds):
    result = made_up_comparison("digits", relu=[70, 72][:seeds], signrelu=[71, 75][:seeds])
    assert ("95%" in draw(result).caption) == (seeds == 2)
