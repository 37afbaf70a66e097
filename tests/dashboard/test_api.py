from zoneinfo import ZoneInfo

import pytest

from tests.made_up import NOON, post, write
from tweetpulse.instants import HOUR
from tweetpulse_dashboard.app import create_app


@pytest.fixture
def client(store):
    write(store, post(1), post(2, created_at=NOON + HOUR, label="negative"))
    return create_app(
        store, zone=ZoneInfo("Europe/Istanbul"), host_names=["wall.example"]
    ).server.test_client()


def test_the_api_and_the_command_give_one_answer(client, db, tweetpulse):
    window = {"since": "2024-03-01T15:00", "until": "2024-03-01T13:00:00Z"}
    answer = client.get("/api/summary", query_string=window).json
    assert answer["counts"] == {"negative": 0, "neutral": 0, "positive": 1, "unscored": 0}
    assert answer == tweetpulse.summary(
        db, "--timezone", "Europe/Istanbul", *(f"--{k}={v}" for k, v in window.items())
    )


@pytest.mark.parametrize("query", ["since=yesterday", "since=2024-02-01&until=2024-01-01", "colour=red"])
def test_a_bad_request_gets_a_json_error(client, query):
    response = client.get(f"/api/summary?{query}")
    assert (response.status_code, list(response.json)) == (400, ["error"])


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("127.0.0.1:8050", 200),
        ("[::1]:8050", 200),
        ("[::1]", 200),
        ("wall.example", 200),
        ("other.example:8050", 400),
    ],
)
def test_only_known_host_names_are_answered(client, host, status):
    assert client.get("/healthz", headers={"Host": host}).status_code == status


def test_health_follows_the_database(client, store):
    with store.writing() as connection:
        connection.exec_driver_sql("DROP TABLE state")
    assert client.get("/healthz").status_code == 503
