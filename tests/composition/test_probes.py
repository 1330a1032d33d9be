import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from cap_core.composition import fit_mlp
from cap_core.composition import vectors as vectors_module
from cap_core.composition.fit_affine import fit_affine
from cap_core.composition.options import PROBES
from cap_core.composition.probes import Tabulated, distance, square
from cap_core.composition.validation import Splits, cross_validate
from cap_core.composition.vectors import Triples, VectorMatrix

N, WIDTH = 600, 24


def planted(compose, noise=0.0, offset=0.0):
    generator = np.random.default_rng(0)
    a, b, error = generator.normal(size=(3, N, WIDTH)).astype(np.float32)
    a, b = a + offset, b + offset
    matrix = np.concatenate([a, b, compose(a, b) + noise * error]).astype(np.float32)
    return Triples.build(VectorMatrix.of(matrix), np.arange(3 * N).reshape(3, N).T)


def validate(triples, names, **options):
    return cross_validate(triples, Splits.draw(len(triples), 0), names, **options)


def whole(fits, name):
    return [fit for fit in fits if fit.name == name and fit.train_share == 1]


@pytest.mark.parametrize("offset", [0, 5])  # 5 crowds the vectors into a cone
@pytest.mark.parametrize(("left", "right"), [(0.3, 0.7), (0.9, -0.1)])
def test_planted_weights_are_recovered(left, right, offset):
    bias = np.linspace(-1, 1, WIDTH, dtype=np.float32)
    triples = planted(lambda a, b: 4 * (left * a + right * b + bias), 0.05, offset)
    for fit in whole(validate(triples, ["aff"], curves=False)[1], "aff"):
        assert (fit.probe.left, fit.probe.right) == pytest.approx((left, right), abs=0.01)
        assert fit.probe.bias == pytest.approx(bias, abs=0.05)
    linear = planted(lambda a, b: left * a + right * b, 0.01, offset)
    probe = fit_affine(linear, linear, with_bias=False)
    assert (probe.left, probe.right) == pytest.approx((left, right), abs=0.01)
    assert probe.bias is None


def test_the_fit_reaches_the_minimum_that_autograd_finds():
    triples = planted(lambda a, b: np.maximum(a, 2 * b) * (1 + a**2), noise=1, offset=1)
    a, b, parent = torch.from_numpy(triples.stacked()).double().unbind(1)
    weights = torch.ones(2 + WIDTH, dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        predicted = weights[0] * a + weights[1] * b + weights[2:]
        value = 1 - torch.cosine_similarity(predicted, parent).mean()
        value.backward()
        return value

    optimiser.step(loss)
    probe = fit_affine(triples, triples, with_bias=True)
    ours = distance(probe(a.numpy(), b.numpy()), parent.numpy()).mean()
    assert ours == pytest.approx(loss().item(), rel=1e-3)


def test_shuffled_parents_score_at_chance():
    triples = planted(lambda a, b: a + b, offset=1)
    rows = triples.rows.copy()
    rows[:, 2] = np.random.default_rng(1).permutation(rows[:, 2])
    for data, low, high in ((triples, 0, 0.3), (Triples.build(triples.vectors, rows), 0.93, 1.07)):
        fits = validate(data, PROBES[:5], curves=False)[1]
        for name in ("add", "lin", "aff"):
            own = whole(fits, name)
            ratio = sum(f.distance for f in own) / sum(f.control_distance for f in own)
            assert low <= ratio < high


def test_a_phrases_score_comes_from_a_fold_that_never_saw_it():
    triples, splits = planted(lambda a, b: a + 2 * b + 1, 1), Splits.draw(N, 0)
    distances, fits = cross_validate(triples, splits, ["aff"], curves=False)
    for fit in fits:
        train, dev, test = splits.parts(fit.fold)
        assert sorted([*train, *dev, *test]) == list(range(N))
        assert (len(train), len(dev), len(test)) == (510, 30, 60)
        a, b, parent = triples.stacked(test).swapaxes(0, 1)
        expected = list(map(cosine, fit.probe(a, b), parent))
        assert distances["aff"][test] == pytest.approx(expected, abs=1e-6)
    assert (splits.control != np.arange(N)).all()


def test_learning_curves_rise_for_a_probe_that_learns():
    fits = validate(planted(lambda a, b: a + 3 * b + 2, 2), ["add", "aff"])[1]
    curves = {
        name: [(f.n_train, f.distance) for f in fits if f.name == name and f.fold == 0]
        for name in ("add", "aff")
    }
    assert [n for n, _ in curves["aff"]] == [1, 1, 1, 5, 51, 510]
    assert curves["aff"][-1][1] < curves["aff"][0][1]
    assert len({value for _, value in curves["add"]}) == 1


def test_the_network_learns_what_no_linear_probe_can():
    triples = planted(np.maximum)
    train, dev, test = (triples.take(part) for part in Splits.draw(N, 0).parts(0))
    a, b, parent = test.stacked().swapaxes(0, 1)
    network, affine = fit_mlp.fit_mlp(train, dev, 0), fit_affine(train, dev, with_bias=True)
    assert distance(network(a, b), parent).mean() < 0.002
    assert distance(affine(a, b), parent).mean() > 0.05
    assert network.error < 0.02


def test_the_table_gives_what_the_papers_network_would():
    network = torch.nn.Sequential(
        torch.nn.Linear(2, 300, bias=False),
        torch.nn.ReLU(),
        torch.nn.Linear(300, 768, bias=False),
        torch.nn.ReLU(),
        torch.nn.Linear(768, 1, bias=False),
    ).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.normal_(generator=generator)
    table = Tabulated(network(torch.from_numpy(square(fit_mlp.TABLE_SIZE)))[:, 0].numpy())
    pairs = torch.randn(4, 500, 2, generator=generator) * torch.tensor([1, 30])
    pairs[0, :4] = torch.tensor([[0, 0], [1, 0], [-1, -0.0], [0, -2]])
    exact = network(pairs)[..., 0].numpy()
    assert distance(table(*pairs.numpy().transpose(2, 0, 1)), exact).max() < 1e-4


@given(st.integers(0, 1000), st.sampled_from([0, 1, 300]))
def test_distance_keeps_its_digits_in_a_narrow_cone(seed, offset):
    first, second = (np.random.default_rng(seed).normal(size=(2, 1, 64)) + offset).astype("f4")
    exact = cosine(first[0].astype(np.longdouble), second[0].astype(np.longdouble))
    assert distance(first, second)[0] == pytest.approx(exact, rel=1e-3)


def test_vectors_on_disk_score_as_those_in_memory(tmp_path, monkeypatch):
    triples = planted(lambda a, b: a + 2 * b + 1, 1)
    triples.vectors.open().tofile(tmp_path / "matrix")
    monkeypatch.setattr(vectors_module, "MEMORY_BYTES", 0)
    on_disk = VectorMatrix.from_file(tmp_path / "matrix", 3 * N, WIDTH)
    assert isinstance(on_disk.open(), np.memmap)
    both = (triples, Triples.build(on_disk, triples.rows))
    first, second = (validate(data, ["aff"], curves=False)[0]["aff"] for data in both)
    assert first == pytest.approx(second, abs=1e-6)
