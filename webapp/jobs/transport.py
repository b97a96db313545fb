"""The embedded broker: kombu's SQLAlchemy transport, tuned for one SQLite file."""

import json
from queue import Empty
from typing import Any

from filelock import FileLock
from kombu.transport import sqlalchemy
from sqlalchemy import Engine, create_engine, event

OLDEST = """
    SELECT min(message.id) FROM kombu_message AS message
    JOIN kombu_queue AS queue ON queue.id = message.queue_id WHERE queue.name = ?
"""
TAKE = f"DELETE FROM kombu_message WHERE id = ({OLDEST}) RETURNING payload"


class Channel(sqlalchemy.Channel):
    def _engine_from_config(self) -> Engine:
        engine = create_engine(self.connection.client.hostname, max_overflow=-1)

        @event.listens_for(engine, "connect")
        def tune(connection: Any, _: object) -> None:
            # The database is the truth, so a message need not survive a power cut.
            connection.executescript(
                "PRAGMA busy_timeout=30000; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
            )

        return engine

    def _open(self) -> Any:
        url = self.connection.client.hostname
        if url in self._engines:
            return self._engines[url]
        with self._creating():
            return super()._open()

    def _new_queue(self, queue: str, **options: Any) -> None:
        self._open()
        with self._creating():
            super()._new_queue(queue, **options)
            self.session.commit()

    def _creating(self) -> FileLock:
        """Processes that race to create the tables or a queue would otherwise fail."""
        return FileLock(self.connection.client.hostname.removeprefix("sqlite:///") + ".lock")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Unlike kombu's, this polls without the write lock and deletes what it delivers."""
        engine, _ = self._open()
        with engine.begin() as database:
            waiting = database.exec_driver_sql(OLDEST, (queue,)).scalar()
            payload = waiting and database.exec_driver_sql(TAKE, (queue,)).scalar()
        if not payload:
            raise Empty
        return json.loads(payload)


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.025  # seconds; as a transport option it would reach SQLAlchemy and crash
