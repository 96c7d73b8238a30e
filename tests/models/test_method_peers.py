"""The same methods in Surprise and implicit give the same figures."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from eigenlink.models.baselines import one_class
from eigenlink.models.baselines.item_knn import NEIGHBOURS, ItemNeighbours
from eigenlink.models.baselines.registry import METHODS
from eigenlink.models.events import History
from eigenlink.models.linalg import visit_matrix
from tests.models.planted import counts_of, rank, tastes, two_camps

LOG, TRUTH = tastes(200, 60)
USERS = range(30)


def predictions(name, peer):
    """Ours, theirs and the truth, on the cells that the first users have not rated."""
    import surprise

    columns = LOG.users.tolist(), LOG.items.tolist(), LOG.ratings.tolist(), LOG.times
    source = surprise.Dataset(surprise.Reader(rating_scale=(-10, 20)))
    peer.fit(source.construct_trainset(list(zip(*columns, strict=True))))
    model, parts = METHODS[name].model.fit(LOG), []
    for user in USERS:
        history = LOG.history(LOG.users == user)
        items = np.setdiff1d(range(LOG.n_items), history.items)
        theirs = [peer.predict(user, item).est for item in items.tolist()]
        parts.append([model.predict(history, items).ratings, theirs, TRUTH[user, items]])
    return np.hstack(parts)


@pytest.mark.parametrize(("name", "kind"), [("pearson", "KNNWithMeans"), ("msd", "KNNBasic")])
def test_user_neighbours_equal_surprises(name, kind):
    peer = getattr(pytest.importorskip("surprise"), kind)(sim_options={"name": name}, verbose=False)
    ours, theirs, _ = predictions(name, peer)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_mf_is_as_accurate_as_surprises_svd():
    peer = pytest.importorskip("surprise").SVD(n_epochs=100, reg_all=0.1, random_state=0)
    ours, theirs, truth = predictions("mf", peer)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97
    assert np.std(ours - truth) == pytest.approx(np.std(theirs - truth), rel=0.08)


@pytest.mark.filterwarnings("ignore")
def test_item_knn_equals_implicits_cosine():
    peer = pytest.importorskip("implicit.nearest_neighbours").CosineRecommender(K=NEIGHBOURS)
    peer.fit(csr_matrix(visit_matrix(LOG), dtype=float), show_progress=False)
    items, scores = rank(ItemNeighbours.fit(LOG), History.of([1, 5, 9]), counts_of(LOG))
    assert len(items) == LOG.n_items - 3
    assert scores == pytest.approx(peer.similarity.toarray()[[1, 5, 9]].sum(0)[items], abs=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_one_class_agrees_with_implicits_als():
    als = pytest.importorskip("implicit.als")
    log = two_camps(300, 64)
    model = one_class.OneClass.fit(log)
    settings = model.factors.shape[1], one_class.RIDGE, one_class.CONFIDENCE
    peer = als.AlternatingLeastSquares(*settings, iterations=50, random_state=0, num_threads=1)
    peer.fit(csr_matrix(visit_matrix(log)), show_progress=False)
    visits = visit_matrix(log).toarray()

    def loss(factors):
        solver = als.AlternatingLeastSquares(*settings, num_threads=1)
        solver.item_factors = factors
        users = solver.recalculate_user(np.arange(len(visits)), csr_matrix(visits))
        errors = np.where(visits, one_class.CONFIDENCE, 1) * (visits - users @ factors.T) ** 2
        return errors.sum() + one_class.RIDGE * ((users**2).sum() + (factors**2).sum()), users

    ours, users = loss(model.factors)
    assert ours == pytest.approx(loss(peer.item_factors)[0], rel=0.02)
    items, scores = rank(model, log.history(log.users == 0), counts_of(log), np.arange(64))
    assert scores == pytest.approx((model.factors @ users[0])[items], abs=1e-4)
