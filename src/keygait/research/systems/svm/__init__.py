"""Systems that train an SVM for each client."""
