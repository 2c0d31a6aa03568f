"""Distributions: one interface for all, the catalogue of named families, and the ways to combine them."""
