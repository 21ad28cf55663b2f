# Writes results.json and classes.csv in this folder: Rscript tests/against_r/results.R
# Run it from the top of the checkout. It needs MSQC, MASS, nnet, robustbase, rrcov and jsonlite.
# Both tables are simulated: the sample of machined parts, and three classes that are drawn here.

here <- "tests/against_r"
options(rgl.useNULL = TRUE)
pdf(NULL)

parts <- as.matrix(read.csv("data/simulated_gauges.csv", check.names = FALSE)[, -1])
first <- parts[1:100, ]
later <- parts[101:160, ]
later[31:60, 2] <- later[31:60, 2] + 0.004  # a small shift, for the charts that add up rows

set.seed(1)
kind <- factor(rep(c("a", "b", "c"), c(50, 40, 60)))
x <- matrix(rnorm(600), 150) %*% chol(0.6^abs(outer(1:4, 1:4, "-")))
x <- round(x * c(1, 1.3, 0.8)[kind] + rbind(0, c(1, 0, 1, 0), c(0, 1.5, 0, -0.5))[kind, ], 3)
colnames(x) <- paste0("x", 1:4)
shift <- c("day", "late", "night")[1 + (as.integer(kind) + rbinom(150, 2, 0.3)) %% 3]
write.csv(data.frame(x, kind, shift), file.path(here, "classes.csv"), row.names = FALSE)

# MSQC rounds what it returns. With `round` and `signif` switched off, the arithmetic is the same.
chart <- MSQC::mult.chart
environment(chart) <- list2env(
  list(round = function(x, ...) x, signif = function(x, ...) x),
  parent = environment(chart)
)
quietly <- function(...) {
  capture.output(found <- chart(...))
  found
}
in_fives <- function(rows) aperm(array(t(rows), c(ncol(rows), 5, nrow(rows) / 5)), c(3, 1, 2))
hotelling <- function(reference, new, ...) {
  one <- quietly("t2", reference, alpha = 0.01, phase = 1, ...)
  two <- quietly("t2", new, one$Xmv, one$covariance, nrow(reference), alpha = 0.01, phase = 2)
  list(phase1 = c(one$t2), limit1 = one$ucl, phase2 = c(two$t2), limit2 = two$ucl)
}
adding_up <- function(type, ...) c(quietly(type, later, colMeans(first), cov(first), ...)$t2)

subsets <- list(1, c(1, 4), c(1, 4, 2), c(1, 4, 2, 6))
subset_t2 <- sapply(subsets, function(j) {
  mahalanobis(later[60, j], colMeans(first)[j], cov(first)[j, j, drop = FALSE])
})

components <- function(scaled) {
  found <- prcomp(first, scale. = scaled)
  list(
    variances = found$sdev^2, loadings = found$rotation,
    t2 = rowSums(sweep(found$x[, 1:2], 2, found$sdev[1:2], "/")^2), spe = rowSums(found$x[, -(1:2)]^2)
  )
}
factors <- factanal(parts, 2)

spoiled <- first
spoiled[1:15, ] <- spoiled[1:15, ] + 0.1
mcd <- robustbase::covMcd(spoiled, alpha = 0.75, nsamp = "deterministic")

t2_test <- function(found) unname(c(found$statistic, found$parameter, found$p.value))
fitted_manova <- manova(x ~ kind)
manova_test <- function(test) unname(summary(fitted_manova, test = test)$stats[1, 2:6])
discriminant <- function(rule) {
  list(posterior = predict(rule(x, kind))$posterior, left_out = rule(x, kind, CV = TRUE)$posterior)
}
counts <- table(kind, shift)

packages <- c("MSQC", "MASS", "nnet", "robustbase", "rrcov")
results <- list(
  versions = c(R = R.version.string, sapply(packages, packageDescription, fields = "Version", simplify = FALSE)),
  single = hotelling(first, later, method = "sw"),
  successive = hotelling(first, later, method = "hm")[c("phase1", "phase2")],
  subgroups = hotelling(in_fives(first), in_fives(later)),
  mewma = adding_up("mewma", lambda = 0.1),
  mcusum = adding_up("mcusum", k = 0.5, h = 5.5),
  subset_t2 = subset_t2,
  determinants = sapply(0:9, function(i) det(cov(first[10 * i + 1:10, ]))),
  scaled_pca = components(TRUE),
  plain_pca = components(FALSE),
  factors = list(uniquenesses = unname(factors$uniquenesses), p_value = unname(factors$PVAL)),
  mcd = list(h = mcd$quan, log_det = c(determinant(cov(spoiled[mcd$best, ]))$modulus)),
  one_sample = t2_test(rrcov::T2.test(x[kind == "a", ], mu = c(0, 0.2, 0, 0))),
  two_samples = t2_test(rrcov::T2.test(x[kind == "a", ], x[kind == "b", ])),
  manova = sapply(c("Wilks", "Pillai", "Hotelling-Lawley"), manova_test, simplify = FALSE),
  canonical = cancor(parts[, 1:2], parts[, 3:6])$cor,
  lda = c(discriminant(MASS::lda), list(scaling = MASS::lda(x, kind)$scaling)),
  qda = discriminant(MASS::qda),
  logistic = coef(nnet::multinom(kind ~ x, reltol = 1e-14, maxit = 1000, trace = FALSE)),
  correspondence = list(
    inertias = MASS::corresp(unclass(counts), nf = 2)$cor^2,
    chi_square = unname(chisq.test(counts)$statistic)
  )
)
unnamed <- rapply(results, unname, how = "replace")
json <- jsonlite::toJSON(unnamed, digits = I(13), auto_unbox = TRUE, pretty = TRUE)
writeLines(json, file.path(here, "results.json"))
