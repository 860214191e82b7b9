# Compare treatments in an export, with standard errors clustered by society.
#
#   Rscript analysis.R FOLDER [TABLE OUTCOME]      as in: results public_goods contribution
#
# Needs the packages sandwich and lmtest.

arguments <- commandArgs(trailingOnly = TRUE)
if (!length(arguments) %in% c(1, 3)) stop("Give a folder, or a folder, a table and an outcome.")
table <- if (length(arguments) == 3) arguments[2] else "scores"
outcome <- if (length(arguments) == 3) arguments[3] else "points"

read_export <- function(folder, table) {
  rows <- read.csv(file.path(folder, paste0(table, ".csv")),
    na.strings = "", encoding = "UTF-8", colClasses = c(treatment = "character")
  )
  rows[] <- lapply(rows, function(column) {
    if (!is.character(column)) return(column)
    if (all(column %in% c("true", "false", NA))) return(as.logical(column))
    sub("^'", "", column) # The apostrophe only guards text from spreadsheets.
  })
  rows
}

rows <- read_export(arguments[1], table)
if (is.logical(rows[[outcome]])) rows[[outcome]] <- as.numeric(rows[[outcome]])
if (!is.numeric(rows[[outcome]])) stop(table, " has no numeric column ", outcome)

# Nobody chose a default or a fork's answer, and a generation that was cut short is not comparable.
unchosen <- c("timeout", "model_failure", "fork")
if ("source" %in% names(rows)) rows <- rows[!rows$source %in% unchosen, ]
if ("finished" %in% names(rows)) rows <- rows[rows$finished, ]
rows <- rows[!is.na(rows[[outcome]]), ]
if (nrow(rows) == 0) stop(table, " has no finished rows with a value of ", outcome)
if (table == "scores") {
  cat(sum(rows$defaults + rows$substituted > 0), "scores include a default or a substitute's play\n")
}

rows$cluster <- paste(rows$session, rows$society)
societies <- length(unique(rows$cluster))
if (any(tapply(rows$cluster, rows$treatment, function(ids) length(unique(ids))) < 2)) {
  stop("Each treatment needs at least two societies.")
}

terms <- if (length(unique(rows$treatment)) > 1) "treatment" else "1"
model <- lm(reformulate(terms, outcome), data = rows)
clustered <- sandwich::vcovCL(model, cluster = rows$cluster)

cat(nrow(rows), "rows in", societies, "societies\n")
print(lmtest::coeftest(model, vcov. = clustered, df = societies - length(coef(model))))
