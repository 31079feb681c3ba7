"""The public operations that combine several packages: count, extract, translate and export."""
