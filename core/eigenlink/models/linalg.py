"""The linear algebra that every method shares."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.events import Bools, Floats, Ints, Log

BLOCK = 2**23  # the most numbers that a dense intermediate over users may hold
PRODUCTS = 2**22  # in one block of rows of a sparse product
ROWS_AT_ONCE = 8192
OVERSAMPLING = 16
ROUNDS = 5
WARM_ROUNDS = 2
EXACT_BELOW = 600  # with so few rows or columns, the exact answer is also the quick one
NEGLIGIBLE = 1e-3  # of the largest singular value; below it, single precision gives only noise


def visit_matrix(log: Log, rows: Ints | slice = slice(None)) -> csr_array:
    """Users by items, with 1 where the user has any event on the item, of those in `rows`."""
    users, items = (each[rows].astype(np.int32, copy=False) for each in (log.users, log.items))
    ones = np.ones(len(users), np.float32)
    matrix = csr_array((ones, (users, items)), shape=(log.n_users, log.n_items))
    matrix.data[:] = 1
    return matrix


def top(scores: Floats | Ints, n: int) -> Ints:
    """Where the `n` highest scores are, best first. Of equal scores, the earlier comes first."""
    falling = -scores
    if not 0 < 4 * n < len(scores):
        return falling.argsort(kind="stable")[:n]
    best: Ints = (~(falling > np.partition(falling, n - 1)[n - 1])).nonzero()[0]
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
            for columns, product in _gram_products(matrix, basis):
                basis[:, columns] = product
            basis = _rotated(basis, _orthonormalising(basis))
        projected = np.hstack([basis.T @ product for _, product in _gram_products(matrix, basis)])
        squares, rotation = _eigenpairs(projected, rank)
        vectors = _rotated(basis, rotation)
    return np.sqrt(squares), np.ascontiguousarray(vectors)


def _gram_products(matrix: csr_array, basis: Floats) -> Iterator[tuple[slice, Floats]]:
    """`MᵀM · basis`, a few columns at a time so that nothing large is held per row."""
    step = max(16, BLOCK // max(matrix.shape))
    for first in range(0, basis.shape[1], step):
        columns = slice(first, first + step)
        yield columns, matrix.T @ (matrix @ basis[:, columns])


def _orthonormalising(basis: Floats) -> Floats:
    """What gives orthonormal columns with the same span. This is far quicker than QR."""
    blocks = (basis[rows].astype(np.float64) for rows in _row_blocks(basis))
    squares, rotation = np.linalg.eigh(sum(block.T @ block for block in blocks))
    real = squares > squares[-1] * NEGLIGIBLE**4
    scaled: Floats = rotation[:, real] / np.sqrt(squares[real])
    return scaled


def _rotated(basis: Floats, rotation: Floats) -> Floats:
    """`basis @ rotation`, in the memory that the basis took."""
    shape = len(basis), rotation.shape[1]
    rotated = basis.ravel()[: shape[0] * shape[1]].reshape(shape)
    for rows in _row_blocks(basis):
        rotated[rows] = basis[rows] @ rotation
    return rotated


def _row_blocks(basis: Floats) -> Iterator[slice]:
    return (slice(first, first + ROWS_AT_ONCE) for first in range(0, len(basis), ROWS_AT_ONCE))


def _eigenpairs(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of a Gram matrix that are not zero, and their vectors."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    real = values > values[0] * (NEGLIGIBLE**2 if gram.dtype == np.float32 else 1e-13)
    return values[real].astype(gram.dtype), vectors[:, real].astype(gram.dtype)


def strongest_products(
    left: csr_array, right: csr_array, count: int
) -> Iterator[tuple[int, Ints, Floats]]:
    """Each row of a product, with the columns and values of its largest entries, falling.

    An entry on the diagonal counts as 0.
    """
    for row, others, values in _rows_of_product(left, right):
        values[others == row] = 0
        if len(values) > count:
            best = values.argpartition(-count)[-count:]
            others, values = others[best], values[best]
        order = (-values).argsort()
        yield row, others[order], values[order]


def _rows_of_product(left: csr_array, right: csr_array) -> Iterator[tuple[int, Ints, Floats]]:
    work = np.append(0, np.diff(right.indptr)[left.indices].cumsum())[left.indptr[:-1]]
    firsts = np.flatnonzero(np.diff(work // PRODUCTS, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], left.shape[0]], strict=False):
        block = left[first:end] @ right
        bounds = block.indptr.tolist()
        for row, start, stop in zip(range(first, end), bounds, bounds[1:], strict=False):
            yield row, block.indices[start:stop], block.data[start:stop]
