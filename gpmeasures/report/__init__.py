"""Presentation of results: terminal text, progress displays, plots and the HTML report."""
