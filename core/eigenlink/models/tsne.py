"""A small, exact t-SNE (van der Maaten and Hinton, 2008), for the dashboard's map."""

import numpy as np

from eigenlink.models.events import Floats, Ints

NEIGHBOURS = 20
ROUNDS = 150
EXAGGERATED_ROUNDS = 40
SPREADING_ROUNDS = 30
GAP = 0.022  # between points, so that each can be seen and clicked


def tsne(vectors: Floats) -> Floats:
    """A point in the unit square for each of a few hundred vectors."""
    count = len(vectors)
    if count < 3:
        return np.linspace((0.3, 0.5), (0.7, 0.5), count)
    cosines = (vectors @ vectors.T).astype(np.float32)
    # Attraction fades with a neighbour's rank, which needs no bandwidth to be searched for.
    ranks = (-cosines).argsort(axis=1).argsort(axis=1)
    pull = np.exp(-ranks / min(NEIGHBOURS / 2, count / 6)).astype(np.float32)
    np.fill_diagonal(pull, 0)
    pull = (pull + pull.T) / (2 * pull.sum())

    points = np.random.default_rng(0).normal(0, 0.01, (count, 2)).astype(np.float32)
    speed = np.zeros_like(points)
    for round in range(ROUNDS):
        squares = (points**2).sum(axis=1)
        near = 1 / (1 + squares + squares[:, None] - 2 * points @ points.T)
        np.fill_diagonal(near, 0)
        forces = (pull * (4 if round < EXAGGERATED_ROUNDS else 1) - near / near.sum()) * near
        speed = 0.8 * speed + count / 4 * (forces @ points - forces.sum(axis=1)[:, None] * points)
        points += speed
    return _filling(_spread(_filling(points)))


def ward_clusters(vectors: Floats, most: int) -> Ints:
    """Each vector's group, by Ward's method. Groups are numbered as they first come."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and seldom needed

    if len(vectors) < 2:
        return np.zeros(len(vectors), np.intp)
    labels = fcluster(linkage(vectors, "ward"), most, "maxclust")
    _, firsts, groups = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[groups]


def _spread(points: Floats) -> Floats:
    """Points that lie on one another push each other away."""
    shaken = points + np.random.default_rng(0).normal(0, GAP / 10, points.shape)
    places = (shaken[:, 0] + 1j * shaken[:, 1]).astype(np.complex64)
    for _ in range(SPREADING_ROUNDS):
        apart = places[:, None] - places
        places += (apart * np.maximum(GAP / (np.abs(apart) + 1e-9) - 1, 0)).sum(axis=1) / 2
    return np.column_stack((places.real, places.imag))


def _filling(points: Floats) -> Floats:
    filling: Floats = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return filling
