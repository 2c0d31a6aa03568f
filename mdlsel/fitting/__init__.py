"""One given model to one sample: likelihood, optimiser, mixtures of a given size, standard errors."""
