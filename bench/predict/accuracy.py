#!/usr/bin/env python3
"""Holds the predictions of --machine against arithmetic, Open MPI and SimGrid's SMPI.

usage: accuracy.py BIN-DIR [--runs N] [hand|openmpi|smpi ...]

Times that are measured are the median of N runs, 3 unless told. The part `openmpi` needs two quiet
cores. The status is 1 if a target is missed.
"""
import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = ["halo", "jacobi", "gradients", "transpose", "sweep", "particles", "training", "matvec"]
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}

# One network, twice: each host has a link of its own in each direction, and a rendezvous takes
# three latencies. SMPI's corrections for TCP are off, and a rank's copy to itself is free.
MACHINE = """latency = 2 us
bandwidth = 10 GB/s
send overhead = 0
receive overhead = 0
eager limit = 16 KiB
reduction rate = 1e9 GB/s
"""
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-255" speed="1Gf" bw="10GBps" lat="1us"
           sharing_policy="SPLITDUPLEX" loopback_bw="1000TBps" loopback_lat="0us"/>
</platform>
"""
SMPI_BASICS = ["smpi/simulate-computation:no", "smpi/coll-selector:mpich", "smpi/privatization:no"]
# Eager messages make SMPI slower, so its cost is taken without these.
SMPI_SETTINGS = [
    *SMPI_BASICS, "smpi/bw-factor:0:1", "smpi/lat-factor:0:1;16401:3",
    "smpi/async-small-thresh:16385", "smpi/send-is-detached-thresh:16385",
    "network/crosstraffic:0", "network/TCP-gamma:0", "network/weight-S:0",
    "smpi/barrier:ompi_bruck", "smpi/alltoall:basic_linear", "smpi/reduce:scatter_gather",
]
# With the last three above, SMPI's names for the algorithms that shmemu takes for these programs.
ALGORITHMS = {
    True: ["smpi/allgather:rdb", "smpi/bcast:scatter_rdb_allgather"],  # for a power of two
    False: ["smpi/allgather:bruck", "smpi/bcast:scatter_LR_allgather"],
}

# In shmemu a link carries one message at a time. SMPI's share it, unless it is told otherwise.
ONE_AT_A_TIME = "maxmin/concurrency-limit:1"

Times = dict[str, float]


def run(*command: str | Path) -> str:
    done = subprocess.run(["timeout", "-k", "5", "300", *command], env=os.environ | OPEN_MPI,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\nended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def times_in(output: str) -> Times:
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def cpu_seconds(action: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Benchmark:
    def __init__(self, bin_dir: Path, runs: int, folder: Path):
        self.bin_dir, self.runs, self.folder = bin_dir, runs, folder
        self.misses = 0
        self.machine = self.write("machine", MACHINE)
        self.platform = self.write("platform.xml", PLATFORM)
        self.programs = self.build(bin_dir / "mpicc", HERE / "programs.c")

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def build(self, compiler: str | Path, source: Path) -> Path:
        program = self.folder / f"{source.stem}-{Path(compiler).name}"
        if not program.exists():
            # Where a loop happens to lie must not make one build faster than another.
            run(compiler, "-O2", "-fPIC", "-falign-functions=64", "-falign-loops=64", source, "-o",
                program)
        return program

    def predict(self, *arguments: str | Path) -> str:
        core = str(min(os.sched_getaffinity(0)))
        return run("taskset", "-c", core, self.bin_dir / "oshrun", *arguments)

    def verdict(self, is_met: bool) -> str:
        self.misses += not is_met
        return "" if is_met else "  MISS"

    def compare(self, title: str, truth: Times, predicted: Times, limit: float) -> None:
        print(f"\n{title}, within {limit:.0%}\n{'':16}{'ms':>10}{'predicted':>11}{'error':>9}")
        for name, seconds in truth.items():
            error = predicted[name] / seconds - 1
            print(f"{name:16}{seconds * 1e3:10.3f}{predicted[name] * 1e3:11.3f}{error:+9.1%}"
                  f"{self.verdict(abs(error) <= limit)}", flush=True)

    def hand(self) -> None:
        program = self.build(self.bin_dir / "oshcc", HERE / "by_hand.c")
        outputs = [self.predict("-np", "64", "--ppn", "8", "--latency", "2us", "--bandwidth",
                                "10GB/s", program).splitlines() for _ in range(self.runs)]
        # Work takes its own time in each run, so the median is that of the error.
        rows = [sorted(map(str.split, lines), key=lambda row: float(row[2]) / float(row[1]))
                [len(lines) // 2] for lines in zip(*outputs)]
        self.compare("By hand", {row[0]: float(row[1]) for row in rows},
                     {row[0]: float(row[2]) for row in rows}, 0.05)

    def openmpi(self) -> None:
        calibrate = self.build("mpicc.openmpi", HERE.parent.parent / "samples/calibrate.c")
        programs = self.build("mpicc.openmpi", HERE / "programs.c")
        for title, transport in [("shared memory", "vader"), ("TCP on loopback", "tcp")]:
            mpirun = ["mpirun.openmpi", "-np", "2", "--bind-to", "hwthread", "--use-hwthread-cpus",
                      "--mca", "btl", f"self,{transport}"]
            real, predicted = [], []
            for _ in range(self.runs):
                machine = self.write(transport, run(*mpirun, calibrate))
                real.append(times_in(run(*mpirun, programs, "100", *PROGRAMS)))
                predicted.append(times_in(self.predict("-np", "2", "--machine", machine,
                                                       self.programs, "100", *PROGRAMS)))
            medians = [{name: statistics.median(each[name] for each in runs) for name in PROGRAMS}
                       for runs in (real, predicted)]
            self.compare(f"Open MPI on 2 ranks over {title}", medians[0], medians[1], 0.15)

    def simulate(self, ranks: int, *arguments: str, settings: list[str]) -> Times:
        hosts = self.write("hosts", "".join(f"n{rank}\n" for rank in range(ranks)))
        return times_in(run("smpirun", "-np", str(ranks), "-platform", self.platform, "-hostfile",
                            hosts, *(f"--cfg={setting}" for setting in settings),
                            self.build("smpicc", HERE / "programs.c"), *arguments))

    def predict_exactly(self, ranks: int, *arguments: str) -> Times:
        return times_in(run(self.bin_dir / "oshrun", "-np", str(ranks), "--no-compute",
                            "--machine", self.machine, self.programs, *arguments))

    def smpi(self) -> None:
        for ranks in (16, 48):
            predicted = self.predict_exactly(ranks, "1", *PROGRAMS)
            settings = SMPI_SETTINGS + ALGORITHMS[ranks.bit_count() == 1]
            for links in "queue", "share links":
                more = [ONE_AT_A_TIME] if links == "queue" else []
                self.compare(f"SMPI on {ranks} ranks, where messages {links}",
                             self.simulate(ranks, "1", *PROGRAMS, settings=settings + more),
                             predicted, 0.10)

    def costs(self, ranks: int) -> list[float]:
        """The CPU seconds of one job: SMPI's, and shmemu's without and with its computing timed."""
        arguments = ["1", "halo"]
        self.build("smpicc", HERE / "programs.c")
        return [cpu_seconds(action) for action in (
            lambda: self.simulate(ranks, *arguments, settings=SMPI_BASICS),
            lambda: self.predict_exactly(ranks, *arguments),
            lambda: run(self.bin_dir / "oshrun", "-np", str(ranks), "--machine", self.machine,
                        self.programs, *arguments))]


def main() -> int:
    parts = ["hand", "openmpi", "smpi"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_intermixed_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    print(f"load average before: {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options.bin_dir.resolve(), options.runs, Path(folder))
        for part in options.parts or parts:
            getattr(benchmark, part)()
    return int(benchmark.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
