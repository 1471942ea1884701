import numpy as np
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier

from simulate.core import InputError
from simulate.distributions import Checkerboard, MeaseWyner, Twonorm
from simulate.learners import Columns, ExactTree, HalfSpace, RealStump, Stump, Tree
from simulate.learners.half_plane import HalfPlanes
from simulate.learners.presort import Presorted
from tests import brute


def best(learner, X, signed):
    return learner.prepare(X, np.random.default_rng(0))(signed)


def edge(learner, X, signed):
    return signed @ best(learner, X, signed)(X)


@given(brute.samples())
def test_stumps_equal_brute_force(sample):
    X, y, weights = sample
    for learner in (Stump(), Tree(max_leaves=2, criterion="error")):
        assert edge(learner, X, y * weights) == pytest.approx(brute.stump_edge(X, y * weights), abs=1e-11)


@given(brute.samples())
def test_exact_trees_equal_brute_force(sample):
    X, y, weights = sample
    for leaves, learner in ((3, ExactTree(max_leaves=3)), (4, ExactTree(max_depth=2))):
        tree = best(learner, X, y * weights)
        assert (tree.feature < 0).sum() <= leaves
        assert y * weights @ tree(X) == pytest.approx(brute.tree_edge(X, y * weights, leaves), abs=1e-11)


@pytest.mark.parametrize("d", [2, 3])
def test_exact_trees_equal_brute_force_on_larger_samples(d, rng):
    for n in (40, 70, 100):
        X, signed = rng.integers(0, n // 3, (n, d)).astype(float), rng.normal(size=n)
        signed /= np.abs(signed).sum()
        assert edge(ExactTree(), X, signed) == pytest.approx(brute.tree_edge(X, signed, 3), abs=1e-11)
        assert edge(ExactTree(max_depth=2), X, signed) == pytest.approx(brute.tree_edge(X, signed, 4), abs=1e-11)


@pytest.mark.parametrize("levels", [150, 10**9])
@pytest.mark.parametrize("spread", [0.0, 3.0])
def test_three_leaves_find_the_best_quadrant_or_slab_among_many_blocks(levels, spread, rng):
    for n in (255, 256, 257, 900):
        X = rng.integers(0, levels, (n, 2)).astype(float)
        signed = rng.choice([-1, 1], n) * rng.lognormal(0, spread, n)
        signed /= np.abs(signed).sum()
        rows, columns = (np.unique(column, return_inverse=True)[1] for column in X.T)
        table = np.zeros((rows.max() + 1, columns.max() + 1))
        np.add.at(table, (rows, columns), signed)
        sums = [table[::i, ::j].cumsum(0).cumsum(1) for i in (1, -1) for j in (1, -1)]
        for line in (np.r_[0, table.sum(axis).cumsum()] for axis in (0, 1)):
            sums.append(np.triu(line - line[:, None]))
        truth = max(np.abs(signed.sum() - 2 * inside).max() for inside in sums)
        assert edge(ExactTree(), X, signed) == pytest.approx(truth, abs=1e-11)


@given(brute.samples(max_n=9, dimensions=[2], values=[0, 1, 2, 3, 5, -7]))
def test_half_planes_equal_brute_force(sample):
    X, y, weights = sample
    assert edge(HalfSpace(), X, y * weights) == pytest.approx(brute.half_plane_edge(X, y * weights), abs=1e-11)


@pytest.mark.parametrize("n", [1, 5, 1024, 3000])
@pytest.mark.parametrize("last_two", [(0.3, -2.0), (0.0, -0.0), (np.nextafter(0.3, 1), 0.3), (np.inf, -np.inf)])
def test_a_presorted_sample_is_in_order_however_close_its_values_are(n, last_two, rng):
    X = rng.normal(size=(n + 2, 2))
    X[-2:, 0] = last_two
    sample = Presorted.of(X)
    values = np.take_along_axis(X.T, sample.order, axis=1)
    assert np.array_equal(values, np.sort(X.T)) and (np.sort(sample.order) == np.arange(n + 2)).all()
    assert np.array_equal(sample.can_cut[:, :-1], np.diff(values) > 0) and not sample.can_cut[:, -1].any()


PLANAR = {
    "normal": lambda rng, n: rng.normal(size=(n, 2)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 2)),
    "lattice": lambda rng, n: rng.integers(0, 7, (n, 2)) / 3,
    "clusters": lambda rng, n: rng.integers(0, 3, (n, 2)) + 1e-3 * rng.normal(size=(n, 2)),
    "one line": lambda rng, n: rng.normal(size=(n, 1)) * [1, -1],
}


@pytest.mark.parametrize("points", PLANAR)
@pytest.mark.parametrize("spread", [0, 1, 12])
def test_branch_and_bound_finds_the_very_line_that_a_turn_about_every_pivot_finds(points, spread, rng):
    for n in rng.integers(3, 150, 12):
        Z = PLANAR[points](rng, n)
        signed = rng.choice([-1, 1], n) * np.exp(spread * rng.normal(size=n))
        signed /= np.abs(signed).sum()
        bounded, swept = HalfPlanes(Z), HalfPlanes(Z)
        bounded._budget, swept._budget = 10**9, -1
        assert np.array_equal(bounded.normals(signed, 0.0), swept.normals(signed, 0.0))
        assert bounded._budget > 0


def test_branch_and_bound_gives_way_to_a_turn_about_every_pivot_where_points_all_but_coincide(rng):
    Z = rng.integers(0, 2, (40, 2)) + 1e-8 * rng.normal(size=(40, 2))
    signed = rng.normal(size=40) / 40
    tried, swept = HalfPlanes(Z), HalfPlanes(Z)
    swept._budget = -1
    assert np.array_equal(tried.normals(signed, 0.0), swept.normals(signed, 0.0))
    assert tried._budget < 0


def test_the_best_half_plane_is_found_by_sorting_about_few_pivots(rng):
    X, y = Checkerboard().sample(600, rng)
    planes = HalfPlanes((X - X.mean(axis=0)) / X.std(axis=0))
    planes.normals(y * rng.dirichlet(np.ones(600)), 0.0)
    assert 0 < (planes._row >= 0).sum() < 30


def test_half_planes_separate_two_thousand_points_whatever_their_units(rng):
    X = rng.normal(size=(2000, 2))
    assert edge(HalfSpace(), X * [1e-6, 1e6], np.sign(X @ [1, -2] - 0.3) / 2000) == pytest.approx(1)
    with pytest.raises(InputError, match="8192"):
        HalfSpace().check(10_000, 2)


@given(brute.samples(dimensions=[3, 4], values=[0, 1, 2, -1.5]))
def test_half_spaces_are_never_worse_than_stumps(sample):
    X, y, weights = sample
    assert edge(HalfSpace(), X, y * weights) >= brute.stump_edge(X, y * weights) - 1e-11


def test_half_spaces_find_an_oblique_boundary(rng):
    X, y = MeaseWyner(d=8).sample(2000, rng)
    bayes = np.mean(np.sign(X[:, :5].sum(axis=1) - 2.5) * y)
    assert edge(HalfSpace(), X, y / 2000) > bayes - 0.02 > edge(Stump(), X, y / 2000) + 0.3


@given(brute.samples())
def test_real_stumps_equal_brute_force(sample):
    X, y, weights = sample

    def masses(side):
        return weights[side & (y > 0)].sum(), weights[side & (y < 0)].sum()

    def impurity(left):
        return np.sqrt(np.prod(masses(left))) + np.sqrt(np.prod(masses(~left)))

    h = best(RealStump(), X, y * weights)
    left = X[:, h.feature] <= h.threshold
    assert impurity(left) == pytest.approx(min(map(impurity, brute.sides(X))), abs=1e-11)
    plus, minus = masses(~left)
    assert h.right == pytest.approx(np.log((plus + 1 / len(y)) / (minus + 1 / len(y))) / 2)


@pytest.mark.parametrize("levels", [7, 300, 10**6])
@pytest.mark.parametrize("spread", [0.0, 3.0, 30.0])
def test_real_stumps_find_the_purest_cut_among_many_blocks(levels, spread, rng):
    X = rng.integers(0, levels, (700, 3)).astype(float)
    y = np.where(rng.random(700) < 0.2 + 0.6 * (X[:, 1] > levels * rng.random()), 1.0, -1.0)
    weights = np.exp(spread * rng.normal(size=700))
    weights /= weights.sum()

    def impurity(left):
        return sum(np.sqrt((weights @ (side & (y > 0))) * (weights @ (side & (y < 0)))) for side in (left, ~left))

    h = best(RealStump(), X, y * weights)
    assert impurity(X[:, h.feature] <= h.threshold) == pytest.approx(min(map(impurity, brute.sides(X))), abs=1e-11)


@pytest.mark.parametrize("rounds", [0, 1, 3, 400])
def test_a_sum_of_stumps_equals_the_stumps_added_one_by_one(rounds, rng):
    X, learner = rng.integers(0, 60, (600, 4)) * 2.0, RealStump()
    search, steps = learner.prepare(X, rng), rng.normal(size=rounds)
    stumps = [search(rng.normal(size=600) / 600) for _ in steps]
    points = rng.integers(-2, 122, (1000, 4)).astype(float)  # the odd ones lie on thresholds
    expected = sum((step * h(points) for step, h in zip(steps, stumps, strict=True)), np.zeros(1000))
    np.testing.assert_allclose(learner.collect(stumps).combine(steps)(points), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [({"max_leaves": 8}, {"max_leaf_nodes": 8}), ({"max_depth": 3},) * 2, ({}, {"max_leaf_nodes": 5})],
)
def test_gini_trees_equal_scikit_learns(ours, theirs, rng):
    for _ in range(5):
        X, y = Twonorm(4).sample(500, rng)
        X, weights = X.astype(np.float32).astype(float), rng.dirichlet(np.ones(500))
        expected = DecisionTreeClassifier(**theirs).fit(X, y, weights).predict(X)
        np.testing.assert_array_equal(best(Tree(**ours), X, y * weights)(X), expected)


def walked(tree, x):
    node = 0
    while tree.feature[node] >= 0:
        node = tree.child[node] + (x[tree.feature[node]] > tree.threshold[node])
    return tree.value[node]


@pytest.mark.parametrize("leaves", [2, 11, 128, 129, "all"])
def test_a_sum_of_trees_equals_a_plain_walk_down_each(leaves, rng):
    X, learner = rng.integers(0, 40, (900, 5)) * 2.0, Tree(leaves)
    search = learner.prepare(X, rng)
    trees = [search(rng.normal(size=len(X))) for _ in range(3)] + [search(np.ones(len(X)))]
    steps, points = rng.random(4), rng.integers(-1, 81, (600, 5)).astype(float)  # some lie on thresholds
    plain = [sum(step * walked(tree, x) for step, tree in zip(steps, trees, strict=True)) for x in points]
    assert learner.collect(trees).combine(steps)(points).tolist() == plain
    assert learner.collect([]).combine(steps[:0])(points).tolist() == [0.0] * len(points)


def test_a_fully_grown_tree_fits_the_sample(rng):
    X, y = Checkerboard(noise=0.3).sample(700, rng)
    assert edge(Tree(max_leaves="all"), X, y / 700) == pytest.approx(1)


def test_least_error_is_not_gini():
    X, y = np.arange(10.0)[:, None], np.array([-1, -1, -1, -1, 1, -1, -1, 1, -1, 1.0])
    assert (best(Stump(), X, y / 10)(X) != y).sum() == 2
    assert (best(Tree(max_depth=1), X, y / 10)(X) != y).sum() == 3


def test_ties_go_to_a_constant_then_the_lowest_feature_and_threshold():
    X = np.repeat(np.arange(4.0)[:, None], 2, axis=1)
    h = best(Stump(), X, np.array([-1, 1, -1, 1]) / 4)
    assert (h.feature, h.threshold) == (0, 0.5)
    assert best(Stump(), X[:3], np.array([1, -1, 1]) / 3).threshold == -np.inf


def test_columns_take_the_first_best_with_its_sign():
    X = np.array([[1.0, -1, -1], [1, 1, 1]])
    h = best(Columns(), X, np.array([0.5, -0.5]))
    assert (h.feature, h.factor) == (1, -1)
