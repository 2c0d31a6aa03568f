"""A result as text, JSON, a table or a plot."""
