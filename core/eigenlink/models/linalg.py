"""The linear algebra that every method shares."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.events import Bools, Floats, Ints, Log

BLOCK = 2**23  # the most numbers that a dense intermediate over users may hold
PRODUCTS = 2**22  # in one block of rows of a sparse product
OVERSAMPLING = 16
ROUNDS = 5
WARM_ROUNDS = 2
EXACT_BELOW = 600  # with so few rows or columns, the exact answer is also the quick one
NEGLIGIBLE = 1e-3  # of the largest singular value; below it, single precision gives only noise


def visit_matrix(log: Log) -> csr_array:
    """Users by items, with 1 where the user has any event on the item."""
    ones = np.ones(len(log), np.float32)
    cells = (log.users.astype(np.int32), log.items.astype(np.int32))
    matrix = csr_array((ones, cells), shape=(log.n_users, log.n_items))
    matrix.data[:] = 1
    return matrix


def top(scores: Floats | Ints, n: int) -> Ints:
    """Where the `n` highest scores are, best first. Of equal scores, the earlier comes first."""
    falling = -scores
    if not 0 < 4 * n < len(scores):
        return falling.argsort(kind="stable")[:n]
    best = np.flatnonzero(~(falling > np.partition(falling, n - 1)[n - 1]))
    return best[falling[best].argsort(kind="stable")[:n]]


def is_among(items: Ints, members: Ints) -> Bools:
    """`np.isin` for sorted members, at a third of its cost on a request's sizes."""
    if not len(members):
        return np.zeros(len(items), bool)
    found: Bools = members.take(members.searchsorted(items), mode="clip") == items
    return found


def truncated_svd(
    matrix: csr_array, rank: int, start: Floats | None = None
) -> tuple[Floats, Floats]:
    """The largest singular values of `matrix ≈ U S Vᵀ`, and V, which is columns by rank.

    Fewer than `rank` come back if the matrix has no more. The result is single precision unless
    the matrix is double. Large matrices use subspace iteration on `MᵀM`, which takes fewer rounds
    from `start`, the V of a similar matrix that may have had fewer columns.
    """
    matrix = matrix.astype(np.result_type(matrix.dtype, np.float32), copy=False)
    n_rows, n_columns = matrix.shape
    width = rank + OVERSAMPLING
    if not rank or not matrix.data.any():
        return np.zeros(0, matrix.dtype), np.zeros((n_columns, 0), matrix.dtype)
    if n_columns <= max(width, EXACT_BELOW):
        squares, vectors = _eigenpairs((matrix.T @ matrix).toarray(), rank)
    elif n_rows <= max(width, EXACT_BELOW):
        squares, left = _eigenpairs((matrix @ matrix.T).toarray(), rank)
        vectors = matrix.T @ (left / np.sqrt(squares))
    else:
        basis = np.random.default_rng(0).standard_normal((n_columns, width), matrix.dtype)
        if start is not None:
            known = start[:n_columns, :rank]
            basis[:, : known.shape[1]] *= 1e-3 / np.sqrt(n_columns)
            basis[: len(known), : known.shape[1]] += known
        for _ in range(ROUNDS if start is None else WARM_ROUNDS):
            basis = _orthonormal(_gram_product(matrix, basis))
        squares, rotation = _eigenpairs(basis.T @ _gram_product(matrix, basis), rank)
        vectors = basis @ rotation
    return np.sqrt(squares), np.ascontiguousarray(vectors)


def _gram_product(matrix: csr_array, basis: Floats) -> Floats:
    """`MᵀM · basis`, a few columns at a time so that nothing large is held per row."""
    product = np.empty_like(basis)
    step = max(16, BLOCK // matrix.shape[0])
    for first in range(0, basis.shape[1], step):
        columns = slice(first, first + step)
        product[:, columns] = matrix.T @ (matrix @ basis[:, columns])
    return product


def _orthonormal(basis: Floats) -> Floats:
    """Orthonormal columns with the same span. Matrix products make this far quicker than QR."""
    precise = basis.astype(np.float64)
    squares, rotation = np.linalg.eigh(precise.T @ precise)
    real = squares > squares[-1] * NEGLIGIBLE**4
    return np.asarray(precise @ (rotation[:, real] / np.sqrt(squares[real])), basis.dtype)


def _eigenpairs(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of a Gram matrix that are not zero, and their vectors."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    real = values > values[0] * (NEGLIGIBLE**2 if gram.dtype == np.float32 else 1e-13)
    return values[real].astype(gram.dtype), vectors[:, real].astype(gram.dtype)


def strongest_products(left: csr_array, right: csr_array, width: int) -> tuple[Ints, Floats]:
    """The largest entries off the diagonal in each row of a product, falling, and their columns."""
    size = left.shape[0]
    columns = np.arange(size + 1, dtype=np.int32)[:, None].repeat(width, 1)
    strengths = np.zeros(columns.shape, np.float32)
    widest = 0
    for row, others, values in _rows_of_product(left, right):
        values[others == row] = 0
        if len(values) > width:
            best = values.argpartition(-width)[-width:]
            others, values = others[best], values[best]
        order = (-values).argsort()
        columns[row, : len(order)], strengths[row, : len(order)] = others[order], values[order]
        widest = max(widest, len(order))
    return columns[:, :widest], strengths[:, :widest]


def _rows_of_product(left: csr_array, right: csr_array) -> Iterator[tuple[int, Ints, Floats]]:
    work = np.append(0, np.diff(right.indptr)[left.indices].cumsum())[left.indptr[:-1]]
    firsts = np.flatnonzero(np.diff(work // PRODUCTS, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], left.shape[0]], strict=False):
        block = left[first:end] @ right
        bounds = block.indptr.tolist()
        for row, start, stop in zip(range(first, end), bounds, bounds[1:], strict=False):
            yield row, block.indices[start:stop], block.data[start:stop]
