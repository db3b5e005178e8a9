# Records what the R packages make of inputs.json. Run it from this folder, with LANG=C.UTF-8.
suppressMessages({
  library(dplyr); library(tidytext); library(widyr); stringi::stri_locale_set("en_US")
})
inputs <- jsonlite::fromJSON("inputs.json")
rows <- as_tibble(inputs$rows)
words <- rows |> select(id, text) |> unnest_tokens(word, text)
counts <- count(words, id, word)
few <- filter(counts, id < 12)

columns <- as.data.frame(mutate(rows, kind = factor(kind), colour = factor(colour)))
train <- columns[1:64, ]
test <- columns[65:80, ]
posterior <- function(features, ...) {
  model <- naivebayes::naive_bayes(train[features], train$kind, ...)
  unname(predict(model, test[features], type = "prob"))
}
report <- function(predicted, truth) {
  made <- caret::confusionMatrix(factor(predicted), factor(truth), mode = "everything")
  list(table = unclass(unname(made$table)), overall = as.list(made$overall), by_class = as.data.frame(rbind(made$byClass)))
}

passage <- janeaustenr::emma[c(15:22, 700:712)]
tokens <- function(...) {
  found <- unnest_tokens(tibble(chapter = rep(1:2, c(8, 13)), text = passage), token, text, ...)$token
  found[!is.na(found) & found != ""]
}
calls <- list(
  list(token = "ngrams"), list(token = "ngrams", n = 2, ngram_delim = "_", collapse = "chapter"),
  list(token = "skip_ngrams"), list(token = "skip_ngrams", n = 3, n_min = 3, k = 2),
  list(token = "characters", strip_non_alphanum = FALSE), list(token = "character_shingles", n = 4, n_min = 3),
  list(token = "sentences", collapse = "chapter"), list(token = "sentences", strip_punct = TRUE, to_lower = FALSE),
  list(token = "paragraphs", collapse = "chapter"), list(token = "paragraphs", paragraph_break = ","),
  list(token = "regex"), list(token = "regex", pattern = "[^A-Za-z']|'(?![A-Za-z])"), list(token = "ptb")
)

answers <- list(
  passage = passage,
  tokens = lapply(calls, \(call) list(arguments = call, tokens = do.call(tokens, call))),
  porter = SnowballC::wordStem(tokens()),
  tf_idf = bind_tf_idf(counts, word, id, n),
  pairwise = list(
    count = pairwise_count(words, word, id), count_half = pairwise_count(words, word, id, upper = FALSE, diag = TRUE),
    count_wt = pairwise_count(counts, word, id, wt = n), cor = pairwise_cor(words, word, id, upper = FALSE),
    cor_value = pairwise_cor(counts, word, id, n, upper = FALSE), pmi = pairwise_pmi(words, word, id, upper = FALSE),
    similarity = pairwise_similarity(few, id, word, n)
  ),
  naivebayes = list(
    mixed = posterior(c("x", "y", "colour"), laplace = 1),
    poisson = posterior(c("x", "visits"), usepoisson = TRUE),
    kde = posterior(c("x", "y"), usekernel = TRUE, n = 2^16, cut = 12),
    kde_default = posterior("y", usekernel = TRUE, adjust = 2),
    bandwidth = unname(tapply(train$x, train$kind, bw.nrd0))
  ),
  e1071 = unname(predict(e1071::naiveBayes(kind ~ x + y + colour, train, laplace = 1), test, type = "raw")),
  caret = report(inputs$scored$predicted, inputs$scored$kind),
  caret_two = report(inputs$scored$predicted == "a", inputs$scored$kind == "a")
)
jsonlite::write_json(answers, "r.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
