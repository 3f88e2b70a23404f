"""The operator's pages at /console. They are rendered on the server and run no script."""
