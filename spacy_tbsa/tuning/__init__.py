"""Fine-tuning on a team's own labels, measuring the result, and choosing what to label next."""
