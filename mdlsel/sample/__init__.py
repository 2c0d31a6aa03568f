"""Rows become weighted cells: their resolution, a summary of bounded size, and the sample that models are fitted to."""
