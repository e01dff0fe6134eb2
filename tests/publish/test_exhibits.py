from signrelu.comparison import Comparison
from signrelu.publish import exhibits
from signrelu.runs.requests import Outcome, Request
from signrelu.settings.study import Study
from support import made_up, spec


def group(dataset, **scores):
    outcomes = []
    for activation, by_seed in scores.items():
        for seed, score in enumerate(by_seed):
            request = Request(spec(activation, seed, dataset=dataset), 100, "auto", "test")
            outcomes.append(Outcome(request, "stored", made_up(activation, seed, {100: score})))
    return Comparison(Study.checked({"activations": list(scores), "seeds": 2}), outcomes)


GROUPS = {
    "one": group("cifar10", relu=[70, 72], signrelu=[71, 75]),
    "other": group("fashion_mnist", relu=[90, 80], signrelu=[88, 80]),
}


def test_a_lead_is_paired_within_its_group_and_seed():
    table = exhibits.group_differences(GROUPS, "Group").data.dropna(subset="lead")
    leads = table.set_index(["group", "seed"])["lead"].to_dict()
    assert leads == {("one", 0): 1, ("one", 1): 3, ("other", 0): -2, ("other", 1): 0}


def test_a_caption_names_every_data_set_in_its_figure():
    for draw in (exhibits.group_differences, exhibits.accuracy_by_group):
        assert "CIFAR-10 and Fashion-MNIST" in draw(GROUPS, "Group").caption
