"""Annotation formats in, one record type, DocBin out."""
