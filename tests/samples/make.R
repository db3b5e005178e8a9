# Makes the R and Stata files in this folder. Run it from here.
size <- factor(c("small", NA, "large"), levels = c("small", "medium", "large"))
day <- as.Date(c("2024-02-29", NA, "1969-12-31"))
saveRDS(tibble::tibble(
  word = c("café", NA, "NA"), size = size, day = day,
  rank = factor(c("b", "a", "b"), levels = c("b", "a"), ordered = TRUE),
  moment = as.POSIXct(c("2024-07-01 12:30:00.25", NA, "2024-01-01 00:00:00"), tz = "Europe/Paris"),
  wait = as.difftime(c(1.5, NA, 2), units = "hours"),
  whole = c(1L, NA, 3L), real = c(0.5, NA, NaN), flag = c(TRUE, NA, FALSE), run = 1:3,
  tags = list(c("a", "b"), character(), NULL), latin = iconv(c("é", "e", "è"), "UTF-8", "latin1")
), "tibble.rds")
saveRDS(data.frame(x = c(1, 2), row.names = c("first", "second")), "row_names.rds", version = 2, compress = "xz")
saveRDS(data.frame(x = numeric(), f = factor()), "no_rows.rds", compress = FALSE)
saveRDS(data.frame(
  whole = as.character(c(100000L, NA, 7L)), real = as.character(c(0.1 + 0.2, 1e5, NA)),
  quoted = `Encoding<-`(c("\x93hi\x94", "a", "b"), "latin1")
), "as_character.rds")
saveRDS(list(1, "a"), "list.rds")
haven::write_dta(tibble::tibble(
  word = c("café", "tea", "jam"), size = size, day = day,
  age = haven::labelled(c(31, 99, NA), c(refused = 99)),
  due = structure(c(1, 2, NA), format.stata = "%tdDD/NN/CCYY")
), "survey.dta")
