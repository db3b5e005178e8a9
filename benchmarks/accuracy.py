"""Print the table of accuracy in docs/evaluation.md: `blend`, `tune` and a linear SVM on eight public sets.

Words on the command line choose the sets. Each model is fitted and scored in a process of its own.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import polars as pl
from job import megabytes

import tidynb as tn

SETS = ["newsgroups", "wine", "sms", "polarity", "trec", "banking77", "agnews", "airline"]


def read(name):
    folder = Path(os.environ["TIDYNB_DATA"])
    rows = pl.read_parquet(folder / ("newsgroups.parquet" if name == "newsgroups" else f"labelled/{name}.parquet"))
    rows = rows.rename({"group": "label"}, strict=False)
    return (rows.filter(split=split).select("label", "text") for split in ["train", "test"])


def svm(train):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    characters = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 5), min_df=2)
    classifier = CalibratedClassifierCV(LinearSVC(C=0.5), cv=4, ensemble=False, method="temperature")
    model = make_pipeline(make_union(words, characters), classifier).fit(train["text"].to_list(), train["label"])

    def score(test):
        p = model.predict_proba(test["text"].to_list())
        columns = pl.DataFrame(p, [f"prob_{name}" for name in model.classes_], orient="row")
        return test.with_columns(predicted=pl.Series(model.classes_[p.argmax(axis=1)].tolist())).hstack(columns)

    return score


FITS = {
    "blend": lambda train: tn.blend(train, "label", "text").augment,
    "SVM": svm,
    "tune": lambda train: tn.tune(train, "label", "text").augment,
}


def measure(side, name):
    warnings.simplefilter("ignore")
    train, test = read(name)
    # Imports and first calls are not what is timed.
    FITS[side](pl.DataFrame({"label": ["a", "b"] * 10, "text": [f"some words {n % 2} {n}" for n in range(20)]}))
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    score = FITS[side](train)
    fitted, memory = time.perf_counter(), megabytes("VmHWM") - before
    scored = score(test)
    times = {"fit": fitted - start, "score": time.perf_counter() - fitted, "MB": memory}
    print(json.dumps(tn.metrics(scored, "label").select("accuracy", "kappa", "log_loss").row(0, named=True) | times))


def main(names):
    formats = {"accuracy": ".3f", "kappa": ".3f", "log_loss": ".3f", "fit": ".2f", "score": ".3f", "MB": ".0f"}
    print("| Set | Model | Accuracy | Kappa | Log loss | Fit, s | Scoring, s | MB |\n|---|---|" + "--:|" * 6)
    rows = []
    for name in names or SETS:
        for side in FITS:
            done = subprocess.run([sys.executable, __file__, "--one", side, name], capture_output=True, check=True)
            rows.append({"side": side} | json.loads(done.stdout))
            print(
                f"| {name} | {side} | {' | '.join(format(rows[-1][key], how) for key, how in formats.items())} |",
                flush=True,
            )
    totals = pl.mean("accuracy", "kappa", "log_loss"), pl.sum("fit", "score"), pl.max("MB")
    for row in pl.DataFrame(rows).group_by("side", maintain_order=True).agg(*totals).iter_rows(named=True):
        formats["accuracy"] = ".4f"
        print(f"| All | {row['side']} | {' | '.join(format(row[key], how) for key, how in formats.items())} |")


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:])
