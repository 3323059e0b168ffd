"""The Thinc side: architectures, windows, batching, decoding and the optimiser."""
