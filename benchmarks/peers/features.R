# The jobs of features.py that fitdistrplus can do. Usage: Rscript features.R JOB FILE
suppressPackageStartupMessages(library(fitdistrplus))

arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2], colClasses = "numeric")
usual <- c("norm", "lnorm", "gamma", "weibull", "exp", "logis", "cauchy", "unif")
ranking <- function(x, families = usual, fit = fitdist) {
  # A fit that fails is left out, as a user's loop would leave it out; at least one has to work.
  bic <- sort(vapply(families, function(family) tryCatch(fit(x, family)$bic, error = function(e) NA), numeric(1)))
  stopifnot(length(bic) > 0)
  bic
}

print(switch(arguments[1],
  columns = lapply(data, ranking),
  groups = lapply(split(data$x, data$group), ranking),
  counts = ranking(data$x, c("pois", "nbinom", "geom")),
  censored = ranking(
    data.frame(left = data$x, right = ifelse(data$event == 1, data$x, NA)), setdiff(usual, "unif"), fitdistcens
  ),
  intervals = quantile(bootdist(fitdist(data$x, "gamma"), niter = 200), probs = c(0.5, 0.99)),
  plot = {
    png(paste0(arguments[2], ".png"))
    plot(fitdist(data$x, names(ranking(data$x))[1]))
    dev.off()
  },
  stop("no such job")
))
