"""Self-hosted link recommendations for websites."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eigenlink.library import Recommender

__all__ = ["Recommender"]


def __getattr__(name: str) -> type[Recommender]:
    # Imported on first use, so that the command line starts without NumPy.
    if name == "Recommender":
        from eigenlink.library import Recommender

        return Recommender
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
