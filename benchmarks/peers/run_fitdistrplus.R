# Fit eight families to a one-column CSV file with fitdistrplus, and rank them by BIC.
# Usage: Rscript run_fitdistrplus.R FILE
suppressPackageStartupMessages(library(fitdistrplus))

x <- scan(commandArgs(trailingOnly = TRUE)[1], skip = 1, quiet = TRUE)
families <- c("norm", "lnorm", "gamma", "weibull", "exp", "logis", "cauchy", "unif")
bic <- vapply(families, function(family) fitdist(x, family)$bic, numeric(1))
print(sort(bic))
