"""Systems that compare the embeddings of a neural network."""
