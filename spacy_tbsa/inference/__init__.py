"""Texts in, result rows out: the results schema, language routing, checkpoints and Dask."""
