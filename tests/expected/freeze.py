"""Draw the tests' inputs, and record what scikit-learn makes of them. Run it from this folder."""

import json
from pathlib import Path

import numpy as np
from sklearn import calibration, metrics, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

random = np.random.default_rng(2027)
WORDS = "fig plum pear kiwi oak ash elm tea jam rye salt smoke clove mint lime".split()  # noqa: SIM905
ROWS, TRAIN = 80, 64

kind = random.choice(3, ROWS, p=[0.5, 0.3, 0.2])
habits = random.dirichlet(np.full(len(WORDS), 0.5), 3)
rows = {
    "id": np.arange(ROWS),
    "kind": np.array(list("abc"))[kind],
    "text": np.array([" ".join(random.choice(WORDS, random.integers(1, 9), p=habits[k])) for k in kind]),
    "x": random.normal(kind, 1 + kind / 2).round(3),
    "y": random.gamma(4 + kind).round(3),
    "colour": np.array(["red", "green", "blue", "grey"])[(kind + random.choice(4, ROWS, p=[0.4, 0.3, 0.2, 0.1])) % 4],
    "visits": random.poisson(2 + kind),
}
p = random.dirichlet(np.ones(3), ROWS) + 0.25 * np.eye(3)[kind]
p = (p / p.sum(axis=1, keepdims=True)).round(2).clip(0.01)
p /= p.sum(axis=1, keepdims=True)
scored = {"kind": rows["kind"], "predicted": np.array(list("abc"))[p.argmax(axis=1)]}
scored |= {f"prob_{name}": column for name, column in zip("abc", p.T, strict=True)}


def posterior(model, features):
    return model.fit(features[:TRAIN], rows["kind"][:TRAIN]).predict_proba(features[TRAIN:])


def text_models():
    vectorizers = {
        "count": CountVectorizer(),
        "binary": CountVectorizer(binary=True),
        "binary_15": CountVectorizer(binary=True, min_df=15),
        "tf_idf": TfidfVectorizer(),
        "bigrams": CountVectorizer(ngram_range=(1, 2)),
    }
    for name, vectorizer in vectorizers.items():
        matrix = vectorizer.fit(rows["text"][:TRAIN]).transform(rows["text"])
        for family in "Multinomial", "Complement", "Bernoulli":
            yield f"{family.lower()} {name}", posterior(getattr(naive_bayes, f"{family}NB")(alpha=0.5), matrix)


truth, predicted = scored["kind"], scored["predicted"]
tf_idf = TfidfVectorizer().fit(rows["text"])
answers = {
    "text": dict(text_models()),
    "gaussian": posterior(naive_bayes.GaussianNB(), np.stack([rows["x"], rows["y"]], axis=1)),
    "categorical": posterior(
        naive_bayes.CategoricalNB(alpha=0.5), np.unique(rows["colour"], return_inverse=True)[1][:, None]
    ),
    "tf_idf": tf_idf.transform(rows["text"]).toarray(),
    "idf": tf_idf.idf_,
    "metrics": {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "kappa": metrics.cohen_kappa_score(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "mcc": metrics.matthews_corrcoef(truth, predicted),
        "log_loss": metrics.log_loss(truth, p),
    },
    "auc": [metrics.roc_auc_score(kind == k, p[:, k]) for k in range(3)],
    "roc b": metrics.roc_curve(kind == 1, p[:, 1], drop_intermediate=False),
    "pr b": metrics.precision_recall_curve(kind == 1, p[:, 1]),
    "calibration b": calibration.calibration_curve(kind == 1, p[:, 1], n_bins=5),
}
for name, content in ("inputs", {"rows": rows, "scored": scored}), ("sklearn", answers):
    Path(f"{name}.json").write_text(json.dumps(content, default=np.ndarray.tolist) + "\n")
