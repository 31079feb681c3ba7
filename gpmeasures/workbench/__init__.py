"""A local web application for labelling candidates and evolving a measure from the labels."""
