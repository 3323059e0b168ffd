"""Public data sets and unlabelled text: download, verification and conversion."""
