import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from kombu import Connection

from webapp.jobs.transport import Transport


def test_racing_senders_lose_nothing_and_delivered_rows_go(tmp_path):
    path = tmp_path / "broker.sqlite3"

    def connect():
        return Connection(f"sqlite:///{path}", transport=Transport)

    def send(number):
        with connect() as connection, connection.SimpleQueue("numbers") as queue:
            queue.put(number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(24)))
    with connect() as connection, connection.SimpleQueue("numbers") as queue:
        messages = [queue.get_nowait() for _ in range(24)]
        for message in messages:
            message.ack()
    assert sorted(message.payload for message in messages) == list(range(24))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM kombu_message").fetchone() == (0,)
