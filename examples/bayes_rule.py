"""Bayes' rule on six small problems, then a classifier small enough to follow by hand."""

import polars as pl

import tidynb as tn

# The filter has flagged a mail. Is it spam?
mail = tn.bayes_rule({"spam": 0.5, "not spam": 0.5}, {"spam": 0.99, "not spam": 0.05})

# One of three cards shows a red face. Only the mixed card has a black back.
cards = tn.bayes_rule({"red": 1 / 3, "black": 1 / 3, "mixed": 1 / 3}, {"red": 1, "black": 0, "mixed": 0.5})

# These two give the chance of the observation outright: a cloudy morning, and an alarm.
rain = tn.bayes_rule({"rain": 0.1}, {"rain": 0.5}, evidence=0.4)
fire = tn.bayes_rule({"fire": 0.01}, {"fire": 0.95}, evidence=0.1)

# 15 of 1,065 people bought. 10 of the buyers had seen the advert, and 50 of the others.
advert = tn.bayes_rule({"buys": 15 / 1065, "doesn't": 1050 / 1065}, {"buys": 10 / 15, "doesn't": 50 / 1050})

# 118 of 129 students are happy. What share of all students is?
happy = tn.beta_binomial(118, 129)
print(mail, cards, rain, fire, advert, happy, sep="\n")
tn.plot_posterior(118, 129).save("happy_students.png", verbose=False)

# Three reviews. Two are good, so the priors are 2/3 and 1/3.
reviews = pl.DataFrame(
    {"id": [1, 2, 3], "verdict": ["good", "good", "bad"], "text": ["ripe fruit", "ripe, ripe oak", "sour fruit"]}
)
counts = reviews.pipe(tn.unnest_tokens, "word", "text").pipe(tn.count, "verdict", "id", "word")
model = tn.naive_bayes(reviews, "verdict", tn.multinomial("text"))

# Good reviews have 5 words and the vocabulary has 4, so P(ripe | good) = (3 + 1) / (5 + 4).
print(model.priors(), counts, model.likelihoods(), sep="\n")

# "ripe fruit" scores 2/3 * 4/9 * 2/9 as good, and 1/3 * 1/6 * 2/6 as bad.
new = pl.DataFrame({"text": ["ripe fruit"]})
smoothed = model.augment(new)

# No bad review says "ripe". Without the added 1, that word alone rules "bad" out.
unsmoothed = model.with_params(alpha=0).augment(new)
print(smoothed, unsmoothed, sep="\n")

# idf = ln(3 / the reviews that hold the word), so the rare words weigh most.
weights = counts.pipe(tn.bind_tf_idf, "word", "id")
print(weights)
