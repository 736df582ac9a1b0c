"""Compares the rows that Millrace and Flink give for the auction queries."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

from auction_jobs import FLINK_TUNING, Query, Settings, generate
from auction_runs import in_process, on_flink, scratch_folder

EVENTS = 200_000


def final_table(folder: Path) -> dict[tuple[object, ...], int]:
    """The rows that a folder of changes adds up to, each with its copies."""
    rows: Counter[tuple[object, ...]] = Counter()
    for part in folder.glob("[!._]*"):
        for line in part.read_text().splitlines():
            change = json.loads(line, parse_float=Decimal)
            for side, weight in (("before", -1), ("after", 1)):
                if change.get(side):
                    rows[tuple(sorted(change[side].items()))] += weight
    return {row: count for row, count in rows.items() if count}


def verify(binary: Path, queries: list[Query], parallelism: int, seed: int) -> bool:
    queries = [query for query in queries if "not verified" not in query.title]
    settings = {"parallelism.default": str(parallelism), "execution.checkpointing.interval": "10 s"}
    with scratch_folder() as scratch:

        def script(query: Query, engine: str, files: int, tuning: Settings) -> str:
            path = scratch / engine / query.name
            sink = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = 'debezium-json'"
            return query.script(generate(EVENTS, files, seed), settings | tuning, sink)

        # The events are the same: one file keeps every row on time for Flink, and Millrace reads them as when
        # it is timed. Without mini-batches Flink never retracts the old leaders of q9's Top-1.
        on_flink(*(script(each, "flink", 1, FLINK_TUNING if each.name == "q9" else {}) for each in queries))
        failed = 0
        for query in queries:
            in_process(binary, script(query, "millrace", parallelism, {}))
            expected = final_table(scratch / "flink" / query.name)
            same = bool(expected) and final_table(scratch / "millrace" / query.name) == expected
            print(f"{query.name:4} {len(expected):7} rows  {'same' if same else 'DIFFERENT'}", flush=True)
            failed += not same
    print(f"{len(queries) - failed} passed, {failed} failed")
    return failed == 0
