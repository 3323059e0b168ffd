"""The steps of `project/project.yml`: data, training, bundling and benchmarks."""
