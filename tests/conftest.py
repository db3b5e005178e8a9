import json
from pathlib import Path

import polars as pl
import pytest

import tidynb as tn

EXPECTED = Path(__file__).parent / "expected"


@pytest.fixture(scope="session")
def expected():
    """A frozen answer, by its file's name."""

    def read(name):
        path = EXPECTED / name
        return pl.read_csv(path) if name.endswith(".csv") else json.loads(path.read_text(encoding="utf-8"))

    return read


@pytest.fixture(scope="session")
def r(expected):
    return expected("r.json")


@pytest.fixture(scope="session")
def sk(expected):
    return expected("sklearn.json")


@pytest.fixture(scope="session")
def rows(expected):
    """80 rows of text and columns. The frozen models were fitted on the first 64."""
    return pl.DataFrame(expected("inputs.json")["rows"])


@pytest.fixture(scope="session")
def scored(expected):
    return pl.DataFrame(expected("inputs.json")["scored"])


@pytest.fixture(scope="session")
def words(rows):
    return tn.unnest_tokens(rows.select("id", "kind", "text"), "word", "text")


@pytest.fixture(scope="session")
def counts(words):
    return tn.count(words, "id", "word")


@pytest.fixture(scope="session")
def wine(corpus, expected):
    corpus("pinot.rds")
    return tn.datasets.pinot().join(expected("pinot_split.csv"), on="id", maintain_order="left")


@pytest.fixture(scope="session")
def newsgroups(corpus):
    return pl.read_parquet(corpus("newsgroups.parquet"))


def in_chunks(frame):
    return pl.concat([frame.clear(), *frame.iter_slices(7)], rechunk=False)


@pytest.fixture(
    params=[pl.DataFrame.lazy, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, in_chunks],
    ids=["lazy", "pandas", "arrow", "chunks"],
)
def convert(request):
    """Each other form in which a table may arrive."""
    return request.param


@pytest.fixture(scope="session")
def labelled(corpus):
    """The training and test rows of a public classification set."""
    return lambda name: [pl.read_parquet(corpus(f"labelled/{name}.parquet")).filter(split=s) for s in ("train", "test")]
