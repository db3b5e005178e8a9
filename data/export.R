# Writes the tables that come from R packages as JSON, for build.py. Usage: Rscript export.R FOLDER
save <- function(table, name) jsonlite::write_json(table, file.path(commandArgs(TRUE)[1], paste0(name, ".json")))

save(janeaustenr::austen_books(), "austen_books")
save(tidytext::stop_words, "stop_words")
save(tidytext::sentiments, "bing")

lists <- list()
for (source in c("snowball", "smart", "stopwords-iso", "nltk")) {
  for (language in stopwords::stopwords_getlanguages(source)) {
    words <- stopwords::stopwords(language, source)
    lists[[length(lists) + 1]] <- data.frame(source = source, language = language, word = words)
  }
}
save(do.call(rbind, lists), "stopword_lists")
