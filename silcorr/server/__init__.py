"""`silcorr serve`: the API, which executes the workspace's requests, and the pages, which show its results."""
