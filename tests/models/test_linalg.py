import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from eigenlink.models import linalg
from eigenlink.models.linalg import top, truncated_svd, visit_matrix
from tests.models.planted import log_of


def blocks(n_rows, n_columns, count=6):
    """A matrix with `count` strong features over a little noise."""
    rng = np.random.default_rng(0)
    same = np.arange(n_rows)[:, None] % count == np.arange(n_columns) % count
    return csr_array((rng.random(same.shape) < np.where(same, 0.3, 0.005)).astype(np.float32))


@pytest.mark.parametrize("shape", [(50, 30), (40, 700), (900, 700)])
def test_svd_agrees_with_the_dense_one(shape):
    matrix = blocks(*shape)
    values, vectors = truncated_svd(matrix, 6)
    _, exact, basis = np.linalg.svd(matrix.toarray(), full_matrices=False)
    assert values.dtype == vectors.dtype == np.float32
    assert values == pytest.approx(exact[:6], rel=1e-3)
    assert np.linalg.norm(basis[:6] @ vectors, axis=0) == pytest.approx(np.ones(6), abs=1e-3)


def test_a_warm_start_with_fewer_columns_beats_as_few_cold_rounds(monkeypatch):
    matrix = random_array((900, 700), density=0.02, format="csr", dtype=np.float32, rng=0)
    start = truncated_svd(matrix[:, :690], 20)[1]
    monkeypatch.setattr(linalg, "ROUNDS", linalg.WARM_ROUNDS)
    assert truncated_svd(matrix, 20, start)[0].sum() > 1.02 * truncated_svd(matrix, 20)[0].sum()


@pytest.mark.parametrize("shape", [(0, 0), (0, 4), (3, 0), (3, 4)])
def test_an_empty_matrix_has_no_features(shape):
    values, vectors = truncated_svd(csr_array(shape, dtype=np.float32), 5)
    assert (values.shape, vectors.shape) == ((0,), (shape[1], 0))


@pytest.mark.parametrize("size", [5, 700])
def test_only_the_features_that_exist_come_back(size):
    values, vectors = truncated_svd(csr_array(np.ones((size, size), np.float32)), 4)
    assert values == pytest.approx([size], rel=1e-4)
    assert np.abs(vectors) == pytest.approx(np.full((size, 1), size**-0.5), rel=1e-3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-3, 3), max_size=60), st.integers(0, 12))
def test_top_is_a_stable_sort(scores, n):
    expected = sorted(range(len(scores)), key=lambda at: -scores[at])[:n]
    assert top(np.array(scores, float), n).tolist() == expected


def test_visits_count_once():
    assert visit_matrix(log_of([0, 0, 1], [2, 2, 0])).toarray().tolist() == [[0, 0, 1], [1, 0, 0]]
