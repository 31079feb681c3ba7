"""Corpus readers. Each parses a distinct word or line once, however often it occurs."""
