"""Turns the auction benchmark's runs into the Markdown tables of docs/performance.md."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from auction_jobs import Query
from auction_runs import Run

# A query has work of its own if it takes this much longer than q0 on both engines. Less is lost in the noise.
LEAST_TIME_BEYOND_Q0 = 0.25


@dataclass(frozen=True)
class Pair:
    """The run that sets the mark, and the one that is held against it."""

    base: Run
    run: Run

    @property
    def speedup(self) -> float:
        return self.base.seconds / self.run.seconds


Pairs = Mapping[Query, Pair]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    alignments = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    head, *body = ("| " + " | ".join(cells) + " |" for cells in (headings, *rows))
    return "\n".join((head, alignments, *body)) + "\n"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"


def mean_speedup(pairs: Pairs) -> float:
    return geometric_mean(pair.speedup for pair in pairs.values())


def times(pair: Pair) -> list[str]:
    over = "over " if pair.base.stopped else ""
    return [f"{over}{pair.base.seconds:.1f}", f"{pair.run.seconds:.2f}", f"{over}{pair.speedup:.1f}"]


def against_flink(pairs: Pairs) -> str:
    rows = [
        [query.name, query.summary, *times(pair)]
        + [megabytes(pair.base.peak_bytes), megabytes(pair.run.peak_bytes)]
        + [f"{pair.run.peak_bytes / pair.base.peak_bytes:.0%}"]
        for query, pair in pairs.items()
    ]
    rows.append(["All", "Geometric mean", "", "", f"**{mean_speedup(pairs):.1f}**", "", "", ""])
    headings = ["Query", "Computes", "Flink, s", "Millrace, s", "Ratio", "Flink, MB", "Millrace, MB", "Share"]
    return table(headings, rows, text_columns=2)


def decoding(q0: Pair, bare_loop: Run, events: int) -> str:
    readers = {"A bare simdjson loop": bare_loop, "Millrace's q0": q0.run, "Flink's q0": q0.base}
    rows = [
        [name, f"{events / run.seconds / 1e6:.2f}", f"{bare_loop.seconds / run.seconds:.0%}"]
        for name, run in readers.items()
    ]
    return table(["Reader", "Million events a second", "Of the loop's speed"], rows)


def beyond_decoding(pairs: Pairs, q0: Pair) -> str:
    rest = {
        query: Pair(Run(pair.base.seconds - q0.base.seconds), Run(pair.run.seconds - q0.run.seconds))
        for query, pair in pairs.items()
        if min(pair.base.seconds / q0.base.seconds, pair.run.seconds / q0.run.seconds)
        > 1 + LEAST_TIME_BEYOND_Q0
    }
    rows = [[query.name, *times(pair)] for query, pair in rest.items()]
    if rest:
        flink = sum(pair.base.seconds for pair in rest.values())
        rows.append(["Sum", *times(Pair(Run(flink), Run(sum(pair.run.seconds for pair in rest.values()))))])
    return table(["Query", "Flink beyond q0, s", "Millrace beyond q0, s", "Ratio"], rows)


def over_the_network(pairs: Pairs) -> str:
    rows = [
        [query.name, f"{pair.base.seconds:.2f}", f"{pair.run.seconds:.2f}", f"{pair.speedup:.0%}"]
        for query, pair in pairs.items()
    ]
    rows.append(["Geometric mean", "", "", f"**{mean_speedup(pairs):.0%}**"])
    return table(["Query", "One TaskManager, s", "Two, s", "Throughput kept"], rows)


def at_scale(pairs: Pairs, factor: int) -> str:
    rows = [
        [query.name, f"{pair.base.seconds:.2f}", f"{pair.run.seconds:.1f}"]
        + [f"{1 / pair.speedup / factor - 1:+.0%}", megabytes(pair.run.state_bytes)]
        + [megabytes(pair.run.peak_bytes), "yes" if pair.run.spilled else "no"]
        for query, pair in pairs.items()
    ]
    headings = ["Query", "Once, s", f"{factor} times, s", "Time per event", "State, MB", "Peak, MB", "Spills"]
    return table(headings, rows)


def on_disk(pairs: Pairs, state_bytes: Mapping[Query, int], budgets: Mapping[Query, int]) -> str:
    rows = [
        [query.name, megabytes(state_bytes[query]), megabytes(budgets[query]), *times(pair)]
        + [megabytes(pair.base.peak_bytes), megabytes(pair.run.peak_bytes)]
        for query, pair in pairs.items()
    ]
    sizes, peaks = ["State, MB", "Budget, MB"], ["Flink's peak, MB", "Millrace's peak, MB"]
    return table(["Query", *sizes, "Flink, s", "Millrace, s", "Ratio", *peaks], rows)
