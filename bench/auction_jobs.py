"""The auction benchmark's queries, events and scripts."""

import os
import re
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "auction-events"
BLACKHOLE = "'connector' = 'blackhole'"
MOST_CACHING_PASSES = 6
FLINK_TUNING = {
    "pipeline.object-reuse": "true",
    "execution.checkpointing.incremental": "true",
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "50000",
}

Settings = dict[str, str]


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    sql: str

    @property
    def summary(self) -> str:
        """The title as a heading, without its remark."""
        return self.title[0].upper() + self.title[1:].split(" (")[0]

    def script(self, events: Path, settings: Settings, sink: str = BLACKHOLE) -> str:
        return (
            "".join(f"SET '{key}' = '{value}';\n" for key, value in settings.items())
            + (HERE / "tables.sql").read_text().replace("${DATA}", str(events))
            + f"CREATE TABLE answer WITH ({sink}) AS\n{self.sql}\n"
        )


def load_queries() -> list[Query]:
    found = re.findall(r"^-- (q\d+): ([^\n]*)\n(.*?;)$", (HERE / "queries.sql").read_text(), re.M | re.S)
    return [Query(*parts) for parts in found]


def compiled(name: str, *flags: str) -> Path:
    """Builds one of the programs in this folder, unless that has been done."""
    source, program = HERE / f"{name}.cc", CACHE / name
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run(["clang++-19", "-std=c++20", "-O2", source, "-o", program, *flags], check=True)
    return program


def generate(events: int, files: int, seed: int) -> Path:
    folder = CACHE / f"{events}-{files}-{seed}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        subprocess.run([compiled("events"), str(events), str(files), partial, str(seed)], check=True)
        os.sync()  # Or writing them back would slow the first runs.
        partial.rename(folder)
    return folder


def read_into_cache(folder: Path) -> None:
    """Until a pass needs no disk. The kernel does extra work for a page's second read, and may evict some."""
    for _ in range(MOST_CACHING_PASSES):
        blocks_before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
        subprocess.run(["cat", *folder.iterdir()], stdout=subprocess.DEVNULL, check=True)
        if resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock == blocks_before:
            return
    print(f"{folder} does not stay in the page cache, so times include the disk's", file=sys.stderr)
