"""Models of one column given others: response laws, terms and their search, and the conditional model 0."""
