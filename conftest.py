"""What the tests and the docstrings' examples share."""

import os
from pathlib import Path

import matplotlib
import polars as pl
import pytest
from hypothesis import settings

import tidynb as tn

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parent / "tests" / "samples"
DOWNLOADS = {"pinot": "pinot.rds", "sms_spam": "sms.tsv", "hsbdemo": "hsbdemo.dta"}


@pytest.fixture(scope="session")
def corpus():
    """The path of a public corpus, which is not in the repository. A test that lacks it is skipped."""

    def find(name):
        path = Path(os.environ.get("TIDYNB_DATA", "")) / name
        if "TIDYNB_DATA" not in os.environ or not path.is_file():
            pytest.skip(f"needs {name} in the folder that TIDYNB_DATA names")
        return path

    return find


@pytest.fixture(scope="session")
def need_downloads(corpus):
    """Skip unless every data set that some code would download is already here."""
    return lambda code: [corpus(file) for name, file in DOWNLOADS.items() if f"datasets.{name}(" in code]


@pytest.fixture(autouse=True)
def _doctest_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("need_downloads")(request.node.dtest.docstring)
        doctest_namespace.update(pl=pl, tn=tn, samples=SAMPLES, folder=request.getfixturevalue("tmp_path"))
        if "client" in request.node.dtest.docstring:
            doctest_namespace["client"] = request.getfixturevalue("client")


@pytest.fixture(scope="session")
def client():
    """A real cluster: two worker processes on loopback."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"n_workers": 2, "threads_per_worker": 1, "env": {"POLARS_MAX_THREADS": "1"}, "silence_logs": 50}
    # Even without a dashboard the scheduler serves HTTP, by default on a port that another cluster may hold.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
