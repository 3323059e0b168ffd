"""Accuracy and speed benchmarks, and the generation of their tables in the docs."""
