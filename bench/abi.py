"""What the translation from MPICH's interface adds to a small message. Run it as `make bench-abi`.

The two builds of abi.c take turns, so that whatever slows the machine falls on both.
"""

import argparse
import subprocess
import sys
from statistics import median

LIMIT = 1.10


def run(mpiexec: str, program: str) -> dict[str, float]:
    output = subprocess.check_output([mpiexec, "-n", "2", program], text=True, timeout=600)
    return {row: float(time) for row, time in map(str.split, output.splitlines())}


def main() -> int:
    parser = argparse.ArgumentParser()
    for name in "mpiexec", "native", "translated":
        parser.add_argument(name)
    parser.add_argument("--runs", type=int, default=21)
    given = parser.parse_args()
    pairs = [
        (run(given.mpiexec, given.native), run(given.mpiexec, given.translated))
        for _ in range(given.runs)
    ]
    print(f"{'row':12}{'mpicc, ns':>12}{'mpicc.mpich':>14}{'ratio':>8}")
    misses = 0
    for row in pairs[0][0]:
        native, translated = (median(pair[side][row] for pair in pairs) for side in (0, 1))
        ratio = median(second[row] / first[row] for first, second in pairs)
        verdict = f"  over {LIMIT:.2f}" * (ratio > LIMIT)
        print(f"{row:12}{native:12.1f}{translated:14.1f}{ratio:8.2f}{verdict}")
        misses += ratio > LIMIT
    return misses > 0


if __name__ == "__main__":
    sys.exit(main())
