"""Runs one script on Flink or on Millrace, and measures that. A run that fails ends the benchmark."""

import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from auction_jobs import HERE, compiled
from local_cluster import Cluster, defines


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    peak_bytes: int = 0  # The most that was resident in the process, or in the largest TaskManager.
    # Only a cluster tells these: the most state that it held, and whether any of that was on disk.
    state_bytes: int = 0
    spilled: bool = False
    stopped: bool = False  # Before its end, so `seconds` is less than it needs.


def median_run(times: int, run: Callable[[], Run]) -> Run:
    """The median time, with the most memory that any of the runs took."""
    runs = sorted(run() for _ in range(times))
    return replace(runs[times // 2], peak_bytes=max(each.peak_bytes for each in runs))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
    os.sync()  # The next run must not pay for this one's files.


def measure_process(command: Sequence[str | Path]) -> tuple[Run, str]:
    """Also returns what it printed."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed: {output[-1000:]}")
    return Run(seconds, usage.ru_maxrss << 10), output


def on_flink(*scripts: str, most_seconds: int | None = None) -> Run:
    """Runs them in one JVM. The time is the last job's, without start-up and planning."""
    with scratch_folder() as scratch:
        jobs = [scratch / f"{number}.sql" for number in range(len(scripts))]
        for job, script in zip(jobs, scripts, strict=True):
            checkpoints = job.with_suffix(".checkpoints").as_uri()
            job.write_text(f"SET 'execution.checkpointing.dir' = '{checkpoints}';\n{script}")
        limit = [f"FLINK_JOB_SECONDS={most_seconds}"] if most_seconds else []
        process, output = measure_process(["env", *limit, HERE.parent / "scripts/flink/flink-sql", *jobs])
    results = re.findall(r"^(OK|STOPPED)\t.*\tjob_ms=(\d+)$", output, re.M)
    if len(results) < len(scripts):
        sys.exit(f"Flink did not get to its last script: {output[-1000:]}")
    outcome, milliseconds = results[-1]
    return Run(int(milliseconds) / 1000, process.peak_bytes, stopped=outcome == "STOPPED")


def in_process(binary: Path, script: str, budget: int | None = None) -> Run:
    """The time is the whole process's."""
    with scratch_folder() as scratch:
        (scratch / "job.sql").write_text(script)
        settings: dict[str, object] = {"millrace.data-dir": scratch / "data"}
        if budget:
            settings["millrace.state.memory"] = budget
        run, output = measure_process([binary, "run", scratch / "job.sql", *defines(settings)])
    if output:  # It says so if a row was late.
        sys.exit(output)
    return run


def on_cluster(binary: Path, script: str, parallelism: int, task_managers: int) -> Run:
    """On new processes, which share the slots equally. The time is from the submission to the job's end."""
    with scratch_folder() as scratch, ExitStack() as stack:
        cluster = Cluster(binary, scratch, stack)
        slots = math.ceil(parallelism / task_managers)
        servers = [cluster.add_task_manager(slots) for _ in range(task_managers)]
        while cluster.request("/overview")["taskmanagers"] < task_managers:
            time.sleep(0.01)
        submitted = time.time()
        state_bytes, spilled = 0, False
        for job in cluster.watch(cluster.submit(script, parallelism)):
            states = [state for vertex in job["vertices"] for state in vertex["operator-state"].values()]
            state_bytes = max(state_bytes, sum(state["bytes"] for state in states))
            spilled = spilled or any(state["spilled-bytes"] for state in states)
            if job["state"] == "FINISHED":
                break
        peak_bytes = max(peak_bytes_of(server.pid) for server in servers)
    if job["records-rejected"]:
        sys.exit(f"{job['records-rejected']} records were set aside")
    return Run(job["end-time"] / 1000 - submitted, peak_bytes, state_bytes, spilled)


def peak_bytes_of(process: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())[0]) << 10


def bare_json_loop(events: Path) -> Run:
    program = compiled("bare_json", "-march=native", "-DNDEBUG", "-lsimdjson")
    _, output = measure_process([program, *events.iterdir()])
    return Run(float(output.split()[0]))
