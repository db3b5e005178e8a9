# Freezes what stringr extracts and splits with each pattern, without empty strings. Usage: Rscript patterns.R
stringi::stri_locale_set("en_US")
texts <- c(
  "Café naïve мир a—b, it's 3.14 or 1,250 (٣٤) $5+x^2 <br> well-known_x",
  "One. Two!  Three?\tfour\nFIVE six\r\nsevenEight\n",
  "«Olá» 東京タワー, x\u00a0y [a]{2} back\\slash a&b a|b ~~ #tag @me aa bookkeeper ΣΟΦΊΑ 😀 e\u0301"
)
patterns <- c(
  r"([^[:alpha:]]+)", r"([[:alpha:]]+)", r"([[:punct:]])", r"([:punct:])", r"([:space:])", r"([:alpha:]+)",
  r"([[:space:][:punct:]]+)", r"([[:alnum:]']+)", r"([^[:alnum:]_])", r"([[:upper:]][[:lower:]]+)", r"([[:digit:]]+)",
  r"([[:xdigit:]]{2,})", r"([[:blank:]]+)", r"([[:cntrl:]])", r"([[:graph:]]+)", r"([[:print:]]+)", r"([[:word:]]+)",
  r"([[:^alpha:]]+)", r"([:^space:]+)", r"([[:ascii:]]+)", r"([[:L:]]+)", r"([:Greek:]+)",
  r"(\p{L}+)", r"(\P{L}+)", r"(\p{Lu}\p{Ll}+)", r"(\p{Alpha}+)", r"(\p{Punct})", r"(\p{Alnum}+)", r"(\p{Han}+)",
  r"(\p{Script=Cyrillic}+)", r"([\p{P}\p{S}])", r"(\p{InBasicLatin}+)", r"(\p{Emoji_Presentation})", r"(\p{Sc}\d+)",
  r"(\w+)", r"(\W+)", r"(\s+)", r"(\S+)", r"(\d+)", r"(\D+)", r"(\b\w\w+\b)", r"((?u)\b\w\w+\b)", r"(\b)", r"(\B\w)",
  r"(\h+)", r"(\H+)", r"(\v)", r"(\R)", r"(\X)", r"(\t|\n)", r"(\r?\n)", r"(\s*)", r"(\d*|[a-z]+)",
  r"(\<br\>)", r"(\<\w+)", r"(<[^>]+>)", r"(\Q$5+x^2\E)", r"(\\)", r"(\-|\_|\,)", r"(\[\w\]\{\d\})", r"(\#\w+|\@\w+)",
  r"(\u00e9)", r"(\x{1F600})", r"(\U0001F600)", r"(\x41|\0142)", r"(\N{EM DASH})", r"(\cI)", r"([\u0400-\u04FF]+)",
  r"([^\x00-\x7F]+)", r"([a-z]+)", r"([A-Za-z']+)", r"([^A-Za-z\d#@'])", r"([\w-]+)", r"([\w'-]+)", r"([-+$]\w)",
  r"([\w-.]+)", r"([\[\]])", r"([.!?]\s+)", r"([,;]\s*)", r"([a|b]+)", r"([~~]+)", r"([a&b]+)", r"([\s,]+)", r"([^\W\d_]+)",
  r"([\p{L}&&[^aeiou]]+)", r"((?<!x)[\p{L}&&[^aeiou]]+)", r"([\p{L}--[a-z]]+)", r"([[a-z]-[aeiou]]+)",
  r"([[a-z]&[d-p]]+)", r"([[:alpha:]&&[^[:ascii:]]]+)", r"([[a-c][x-z]]+)", r"([^\p{L}--\p{Lu}]+)", r"([\p{P}--['-]])",
  r"([a-z--[aeiou]&&[a-m]]+)", r"([[:punct:]-['_]])",
  r"((?<=[.!?])\s+)", r"((?=[A-Z]))", r"((?<=[a-z])(?=[A-Z]))", r"(\w+(?=,))", r"((?<!\d)[.,](?!\d))",
  r"((\w)\1)", r"((?<c>\w)\k<c>)", r"(\w++s)", r"(\w+?e)", r"((?>\w+)e|\d)", r"(o{2}|\d{1,2})", r"((a|b)+)",
  r"(\d+(?:[.,]\d+)*)", r"(^\w+)", r"(\w+$)", r"((?m)^\w+)", r"((?m)\w+$)", r"(\A.)", r"(.\Z)", r"((?s).\z)", r"(.+)",
  r"((?s).+)", r"((?i)five|café|σοφία)", r"((?i:t)wo|(?i)T(?-i)hree)", r"((?x) \d+ \. \d+  # a decimal)", r"(a(?#comment)a)"
)
frozen <- lapply(patterns, function(pattern) {
  answers <- function(f) lapply(f(texts, pattern), function(found) I(found[found != ""]))
  tryCatch(
    list(pattern = pattern, matches = answers(stringr::str_extract_all), regex = answers(stringr::str_split)),
    error = function(error) message("stringr refuses ", pattern)
  )
})
jsonlite::write_json(list(texts = texts, answers = Filter(Negate(is.null), frozen)), "patterns.json", auto_unbox = TRUE)
