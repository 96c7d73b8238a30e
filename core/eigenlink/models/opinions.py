"""Which opinions stand. Of a user's ratings, dislikes and likings of an item, the last one does."""

import numpy as np

from eigenlink.models.events import Bools, Floats, History, Ints

LIKING_WEIGHT = 2  # an event above this, such as a bookmark, is an opinion; a long read is not


def is_last_opinion(keys: Ints, weights: Floats, ratings: Floats) -> Bools:
    """Marks the last opinion under each key, which is an item or a pair of user and item."""
    is_opinion = ~np.isnan(ratings) | (weights < 0) | (weights > LIKING_WEIGHT)
    newest_first = np.flatnonzero(is_opinion)[::-1]
    is_last = np.zeros(len(keys), bool)
    is_last[newest_first[np.unique(keys[newest_first], return_index=True)[1]]] = True
    return is_last


def is_disliked(keys: Ints, weights: Floats, ratings: Floats) -> Bools:
    """Marks every event under a key whose last opinion is a dislike."""
    is_dislike = weights < 0
    if not is_dislike.any():
        return is_dislike
    return np.isin(keys, keys[is_dislike & is_last_opinion(keys, weights, ratings)])


def disliked_items(history: History) -> Ints:
    """The items that the user dislikes now. They may repeat."""
    return history.items[is_disliked(history.items, history.weights, history.ratings)]


def liked_items(history: History, lowest_rating: float) -> Ints:
    """The items whose last opinion is a liking, or a rating of at least `lowest_rating`."""
    items, _, weights, ratings = history
    is_good = np.where(np.isnan(ratings), weights > 0, ratings >= lowest_rating)
    return items[is_good & is_last_opinion(items, weights, ratings)]


def standing_weights(history: History) -> Floats:
    """The events' weights, with 0 for a dislike that a later opinion has replaced."""
    items, _, weights, ratings = history
    return np.where((weights < 0) & ~is_disliked(items, weights, ratings), 0, weights)
