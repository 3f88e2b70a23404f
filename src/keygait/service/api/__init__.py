"""The JSON routes, and the page that describes them."""
