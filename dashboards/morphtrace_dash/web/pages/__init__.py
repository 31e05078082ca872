"""One module of routes for each entry in the navigation bar."""
