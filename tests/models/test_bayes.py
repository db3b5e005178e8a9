import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import tidynb as tn


def test_the_table():
    table = tn.bayes_rule({"spam": 0.5, "ham": 0.5}, {"ham": 0.05, "spam": 0.99})
    assert table.columns == ["hypothesis", "prior", "likelihood", "joint", "posterior"]
    assert table.row(1) == ("ham", 0.5, 0.05, 0.025, approx(0.04807692))


def test_the_evidence_gives_the_one_missing_likelihood():
    table = tn.bayes_rule({"rain": 0.1, "dry": 0.9}, {"rain": 0.5}, evidence=0.4)
    assert table["posterior"].to_list() == approx([0.125, 0.875])
    assert table["likelihood"][1] == approx(0.35 / 0.9)


@pytest.mark.parametrize(
    ("prior", "likelihood", "evidence", "message"),
    [
        ({"a": 0.5, "b": 0.6}, {"a": 1, "b": 1}, None, "sum to 1"),
        ({"a": 0.5, "b": 0.5}, {"a": 1}, None, "none for 'b'"),
        ({"a": 0.5}, {"c": 1}, 0.5, "names 'c'"),
        ({"a": 0.5}, {"a": 0.8}, 0.1, "from 0.4 to 0.9"),
        ({"a": 0.5, "b": 0.5}, {"a": 0, "b": 0}, None, "probability 0"),
    ],
)
def test_impossible_problems(prior, likelihood, evidence, message):
    with pytest.raises(ValueError, match=message):
        tn.bayes_rule(prior, likelihood, evidence=evidence)


def test_conditional_probability_leaves_out_nulls():
    frame = pl.DataFrame({"given": [True, False, None, True, True], "event": [True, True, True, None, False]})
    assert tn.conditional_probability(frame, "given", given="event") == 0.5
    with pytest.raises(ValueError, match="true in no row"):
        tn.conditional_probability(frame, "event", given=pl.lit(False))
    with pytest.raises(TypeError, match="true or false"):
        tn.conditional_probability(frame, pl.col("event") * 2, given="given")


def test_beta_binomial():
    assert tn.beta_binomial(118, 129).row(0) == approx((119, 12, 0.908397, 0.853643, 0.951389), abs=1e-6)
    # Beta(2, 1) has the distribution function x².
    assert tn.beta_binomial(0, 0, prior=(2, 1), level=0.5).row(0) == approx((2, 1, 2 / 3, 0.25**0.5, 0.75**0.5))
    with pytest.raises(ValueError, match="`successes` must be from 0 to 3"):
        tn.beta_binomial(4, 3)
