"""Token encoders: each turns a batch of windows into a vector per token."""
