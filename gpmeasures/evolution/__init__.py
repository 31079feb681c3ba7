"""The genetic programming search, the selection of a formula, and saved runs."""
