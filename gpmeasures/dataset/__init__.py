"""The candidate table: one row per n-gram, with its counts, tags and label."""
