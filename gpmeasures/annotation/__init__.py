"""Annotation sheets: sampling candidates, and inter-annotator agreement."""
