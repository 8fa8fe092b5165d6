from datetime import datetime

import pytest

from autograder.course.layout import Course
from autograder.course.times import read_timestamp
from autograder.errors import Held
from tests.support.courses import configure


@pytest.fixture
def course(tmp_path):
    configure(tmp_path, "c.Exchange.timezone = 'America/Los_Angeles'")
    return Course.open(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-20 18:30:00 UTC",
        "2027-02-20 18:30:00.000000",
        "2027-02-20T18:30:00Z",
        "2027-02-20 19:30:00 +0100",
        "2027-02-20 21:30:00 +03",
        "2027-02-20 10:30:00 PST",
        "2027-02-20 19:30 Europe/Paris",
        "20/02/2027 6:30 PM",
        "\ufeff Feb 20, 2027 18:30\r\n",
    ],
)
def test_spellings_of_one_time(course, text):
    assert read_timestamp(course, text.encode()) == datetime(2027, 2, 20, 18, 30)


@pytest.mark.parametrize("text", ["03/02/2027 10:00", "2027-02-20 10:30:00 IST", "10:30", "soon"])
def test_a_doubtful_time_holds_the_submission(course, text):
    with pytest.raises(Held, match=r"timestamp\.txt holds"):
        read_timestamp(course, text.encode())
