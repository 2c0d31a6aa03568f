"""Laws of several columns together, and their model 0. docs/joint.md describes them."""
