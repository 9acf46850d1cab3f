# Writes pool_predictions.csv from lme4's fits of two sets of studies.
library(lme4)
studies <- read.csv("pool_studies.csv")
names(studies) <- tolower(names(studies))
sets <- c("AuditC", "Dementia")
fits <- lapply(sets, function(name) {
  own <- studies[studies$set == name, ]
  k <- nrow(own)
  long <- with(own, data.frame(study = rep(1:k, 2), sens = rep(1:0, each = k), spec = rep(0:1, each = k),
                               right = c(tp, tn), wrong = c(fn, fp)))
  fit <- glmer(cbind(right, wrong) ~ 0 + sens + spec + (0 + sens + spec | study), long, binomial)
  list(k = k, mean = fixef(fit), error = as.matrix(vcov(fit)), between = VarCorr(fit)$study[, ])
})
apart <- fits[[1]]$mean - fits[[2]]$mean
wald <- drop(apart %*% solve(fits[[1]]$error + fits[[2]]$error, apart))
found <- do.call(rbind, lapply(fits, function(fit) {
  margin <- qt(0.975, fit$k - 2) * sqrt(diag(fit$error + fit$between))
  low <- plogis(fit$mean - margin)
  high <- plogis(fit$mean + margin)
  data.frame(new_sensitivity_low = low[1], new_sensitivity_high = high[1],
             new_specificity_low = low[2], new_specificity_high = high[2],
             p_groups_differ = pf(wald / 2, 2, fits[[1]]$k + fits[[2]]$k - 2, lower.tail = FALSE))
}))
write.csv(cbind(set = sets, signif(found, 6)), "pool_predictions.csv", row.names = FALSE, quote = FALSE)
