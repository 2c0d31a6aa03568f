"""Codelengths: criteria, universal codes and posteriors."""
