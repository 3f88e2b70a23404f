"""What embeddings reveal about people, and whether error rates differ between groups."""
