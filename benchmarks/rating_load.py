"""Many raters at once on the real app, which is killed with -9 halfway and started again.

    python -m benchmarks.rating_load [--raters 200] [--pause 5] [--database URL] [--servers 2]

Each simulated rater speaks Streamlit's own websocket protocol, as a browser tab does, and pauses
before each step. With several servers, the first is killed, and its raters try the next. An answer
counts as acknowledged once a server has shown what follows it. Exits with 1 if such an answer is
missing from the database, changed or doubled.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException
from websockets.typing import Subprotocol

from benchmarks.server import free_port, start
from cap_core.study.presets import IN_CONTEXT
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import change_study, create_study

QUOTA, START_SECONDS, RATED = 5, 5, "Please rate "


@dataclass
class Tally:
    acknowledged: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    waits: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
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


async def session(tab: Tab, name: str, pause: float, tally: Tally) -> None:
    generator = random.Random(f"{name} {len(tally.waits)}")
    form, screen = shown(await tab.rerun())
    while screen["kind"] != "finish":
        response = {
            asked["name"]: generator.choice(asked["answers"])[0] if asked["answers"] else name
            for asked in screen.get("questions", ())
        }
        sentence = "".join(screen.get("heading", ""))
        tally.shown_again += (name, sentence) in tally.acknowledged
        await asyncio.sleep(pause * generator.uniform(0.5, 1.5))
        value, started = {"id": screen["id"], "response": response}, time.perf_counter()
        trigger = f"$$STREAMLIT_INTERNAL_KEY_{form}__events"
        event = json.dumps([{"event": "answer", "value": value}])
        form, screen = shown(await tab.rerun(id=trigger, json_trigger_value=event))
        if screen["id"] != value["id"] and sentence.startswith(RATED):
            tally.acknowledged[name, sentence] = response
            tally.times.append(time.perf_counter())
            tally.waits.append(tally.times[-1] - started)


def shown(elements: list[Any]) -> tuple[str, dict[str, Any]]:
    """The form's id, and its screen."""
    for form in (each.bidi_component for each in elements if each.HasField("bidi_component")):
        if (screen := json.loads(form.json)["screen"])["kind"] != "message":
            return form.id, screen
    sys.exit(f"A rater was shown no step, but: {str(elements)[-2000:]}")


async def rater(ports: list[int], key: str, number: int, pause: float, tally: Tally) -> None:
    name, protocol = f"r{number}", Subprotocol("streamlit")
    for attempt in count(number):
        address = f"ws://127.0.0.1:{ports[attempt % len(ports)]}/_stcore/stream"
        try:
            async with connect(address, subprotocols=[protocol], proxy=None) as opened:
                tab = Tab(opened, f"study={key}&PROLIFIC_PID={name}")
                await session(tab, name, pause, tally)
                break
        except (OSError, WebSocketException):
            await asyncio.sleep(0.5)


async def run(key: str, asked: argparse.Namespace) -> Tally:
    ports, tally = [free_port() for _ in range(asked.servers)], Tally()
    servers = list(map(start, ports))
    try:
        await asyncio.sleep(START_SECONDS)  # or the first to start would get every rater
        each = (rater(ports, key, n, asked.pause, tally) for n in range(asked.raters))
        raters = asyncio.gather(*each)
        while len(tally.acknowledged) < asked.raters * asked.items // 2 and not raters.done():
            await asyncio.sleep(0.05)
        servers[0].kill()
        servers[0].wait()
        print(f"killed with -9 after {len(tally.acknowledged):,} acknowledged items")
        servers[0] = start(ports[0])
        await raters
    finally:
        for server in servers:
            server.kill()
            server.wait()
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--items", type=int, default=20)
    parser.add_argument("--pause", type=float, default=5, help="mean seconds before each step")
    parser.add_argument("--servers", type=int, default=1)
    parser.add_argument("--database", default="", help="a scratch database; by default SQLite")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CAP_HOME=scratch, CAP_DATABASE_URL=asked.database, CAP_STUDY_ONLY="1")
        size = max(-(-asked.raters * asked.items // QUOTA), asked.items)
        phrases = pd.DataFrame({"phrase": [f"item {n}" for n in range(size)]})
        phrases["sentence"] = RATED + phrases["phrase"]
        database, design = open_database(), IN_CONTEXT | {"quota": QUOTA, "items": asked.items}
        study = create_study(database, scratch, phrases, **design)
        change_study(database, study, "open")
        tally = asyncio.run(run(study.key, asked))
        rows = read_records(database, study).export()
        database.engine.dispose()

    stored = {(row["rater"], row["sentence"]): row for row in rows.to_dict("records")}
    lost = sum(
        not said.items() <= stored.get(k, {}).items() for k, said in tally.acknowledged.items()
    )
    doubled = len(rows) - len(stored) + tally.shown_again
    per_item = rows["sentence"].value_counts()
    median, slow = np.quantile(tally.waits, [0.5, 0.99])
    rate = np.median(np.unique(np.floor(tally.times), return_counts=True)[1])
    print(
        f"{len(rows):,} stored, {len(tally.waits):,} acknowledged, {lost} lost, {doubled} doubled"
    )
    print(f"{per_item.min()} to {per_item.max()} ratings an item, for a quota of {QUOTA}")
    print(f"{rate:.0f} items in the median second; next in {median:.2f} s, 99% within {slow:.2f} s")
    sys.exit(1 if lost or doubled else 0)


if __name__ == "__main__":
    main()
