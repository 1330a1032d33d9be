"""Many raters at once on the real app, which is killed with -9 halfway and started again.

    python -m benchmarks.rating_load [--raters 50] [--items 100] [--database URL]

Each simulated rater speaks Streamlit's own websocket protocol, as a browser tab does, and never
pauses to think. An answer counts as acknowledged once the server has shown what follows it.
Exits with 1 if such an answer is missing from the database, changed or doubled.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException
from websockets.typing import Subprotocol

from cap_core.ratings.dataset import phrase_frame
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import change_study, create_study

from .server import free_port, start

QUOTA = 5


@dataclass
class Tally:
    acknowledged: dict[tuple[str, str], int] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    shown_again: int = 0


@dataclass
class Tab:
    connection: ClientConnection
    query: str
    page: str = ""

    async def rerun(self, **widget: Any) -> list[Any]:
        """Ask for a run of the page, and return its elements."""
        request = BackMsg()
        request.rerun_script.query_string = self.query
        request.rerun_script.page_script_hash = self.page
        if widget:
            request.rerun_script.widget_states.widgets.add(**widget)
        await self.connection.send(request.SerializeToString())
        elements: list[Any] = []
        while True:
            message = ForwardMsg.FromString(await self.connection.recv(decode=False))
            kind = message.WhichOneof("type")
            if kind == "new_session":
                elements = []
            elif kind == "navigation":
                self.page = message.navigation.page_script_hash
            elif kind == "delta":
                elements.append(message.delta.new_element)
            elif kind == "script_finished" and not message.script_finished:
                return elements


async def session(tab: Tab, name: str, tally: Tally) -> None:
    elements = await tab.rerun()
    ratings: Iterator[int] = (n % 3 + 1 for n in count(len(tally.seconds)))
    while not any("completion" in element.html.body[:30] for element in elements):
        if agree := [e.button.id for e in elements if e.button.label == "I agree"]:
            elements = await tab.rerun(id=agree[0], trigger_value=True)
            continue
        form = next((e.bidi_component for e in elements if e.HasField("bidi_component")), None)
        if form is None:
            sys.exit(f"{name} was shown no item, but: {str(elements)[-2000:]}")
        item, rating = json.loads(form.json), next(ratings)
        tally.shown_again += (name, item["phrase"]) in tally.acknowledged
        response = {"rating": rating, "left_rating": 1, "right_rating": 2}
        event = json.dumps([{"event": "answer", "value": {"id": item["id"], "response": response}}])
        started = time.perf_counter()
        trigger = f"$$STREAMLIT_INTERNAL_KEY_{form.id}__events"
        elements = await tab.rerun(id=trigger, json_trigger_value=event)
        same = any(
            json.loads(e.bidi_component.json or "{}").get("id") == item["id"] for e in elements
        )
        if not same and item["phrase"] and "feedback" not in item:
            tally.acknowledged[name, item["phrase"]] = rating
            tally.seconds.append(time.perf_counter() - started)


async def rater(port: int, key: str, name: str, tally: Tally) -> None:
    address, protocol = f"ws://127.0.0.1:{port}/_stcore/stream", Subprotocol("streamlit")
    while True:
        try:
            async with connect(address, subprotocols=[protocol], proxy=None) as opened:
                return await session(Tab(opened, f"study={key}&PROLIFIC_PID={name}"), name, tally)
        except (OSError, WebSocketException):
            await asyncio.sleep(0.5)


async def run(key: str, n_raters: int, n_items: int) -> Tally:
    port = free_port()
    tally, server = Tally(), start(port)
    try:
        raters = asyncio.gather(*(rater(port, key, f"r{n}", tally) for n in range(n_raters)))
        while len(tally.acknowledged) < n_raters * n_items // 2 and not raters.done():
            await asyncio.sleep(0.01)
        server.kill()
        server.wait()
        print(f"killed with -9 after {len(tally.acknowledged):,} acknowledged ratings")
        server = start(port)
        await raters
    finally:
        server.kill()
        server.wait()
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=50)
    parser.add_argument("--items", type=int, default=100)
    parser.add_argument("--database", default="", help="a scratch database; by default SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CAP_HOME=scratch, CAP_DATABASE_URL=arguments.database, CAP_STUDY_ONLY="1")
        size = max(-(-arguments.raters * arguments.items // QUOTA), arguments.items)
        phrases = phrase_frame([(f"item {n}", "item", str(n), None, None) for n in range(size)])
        database = open_database()
        study = create_study(database, scratch, phrases, quota=QUOTA, items=arguments.items)
        change_study(database, study, "open")
        started = time.perf_counter()
        tally = asyncio.run(run(study.key, arguments.raters, arguments.items))
        seconds = time.perf_counter() - started
        rows = read_records(database, study).export()
        database.engine.dispose()

    stored = {(row.rater, row.phrase): row.rating for row in rows.itertuples()}
    lost = sum(stored.get(key) != rating for key, rating in tally.acknowledged.items())
    doubled = len(rows) - len(stored) + tally.shown_again
    per_phrase = rows["phrase"].value_counts()
    median, slow = np.quantile(tally.seconds, [0.5, 0.99])
    print(
        f"{len(rows):,} stored, {len(tally.acknowledged):,} acknowledged, "
        f"{lost} lost, {doubled} doubled"
    )
    print(f"{per_phrase.min()} to {per_phrase.max()} ratings a phrase, for a quota of {QUOTA}")
    print(
        f"{len(rows) / seconds:.0f} ratings/s; next item in {median:.2f} s, 99% within {slow:.2f} s"
    )
    sys.exit(1 if lost or doubled else 0)


if __name__ == "__main__":
    main()
