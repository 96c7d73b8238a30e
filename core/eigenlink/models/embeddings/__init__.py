"""The SVD feature space: items' embeddings and neighbours, and folding users in by r·V."""
