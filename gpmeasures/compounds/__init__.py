"""Candidate English translations of noun compounds, and their features."""
