import random
from contextlib import ExitStack, closing

import pytest

from tests.needs import unavailable
from tests.service import postgres
from tests.service.servers import Threaded


@pytest.fixture(scope="session")
def cluster():
    if not postgres.programs():
        unavailable("PostgreSQL's initdb and pg_ctl")
    with closing(postgres.Cluster()) as cluster:
        yield cluster


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path}/adswitch.db"


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, sqlite):
    return sqlite if request.param == "sqlite" else request.getfixturevalue("cluster").new_database()


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def api(location, closed_later):
    """A server on each kind of database."""
    return closed_later(Threaded(location))


@pytest.fixture
def web(sqlite, closed_later):
    """A server for what does not depend on the database."""
    return closed_later(Threaded(sqlite))


@pytest.fixture(autouse=True)
def seeded_service():
    """Policies' seeds and the holdout's coin come from here."""
    random.seed(0)


@pytest.fixture
def dice():
    return random.Random(1)
