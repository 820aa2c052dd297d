import pytest
from report.made_up_race import Race


@pytest.fixture
def race(tmp_path):
    race = Race(tmp_path)
    yield race
    race.store.close()
