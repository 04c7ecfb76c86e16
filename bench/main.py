"""Runs photoz beside its peers, and prints speed and accuracy as Markdown. Progress goes to standard error."""

import argparse
import os
import platform
import re
import shlex
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from section_accuracy import accuracy
from section_commands import bands, estimate, formats, memory, million, paths, stream, training
from section_loops import api, fit, networks
from section_python import python, rail
from section_sweep import sweep
from timing import ROOT, output_of
from workbench import Workbench, print_table

SECTIONS = {
    section.__name__: section
    for section in (
        accuracy,
        estimate,
        fit,
        networks,
        api,
        paths,
        formats,
        bands,
        stream,
        python,
        rail,
        memory,
        training,
        million,
        sweep,
    )
}
SLOW = ("million", "sweep")
PEERS = ("pz-rail-bpz", "pz-rail-flexzboost", "scikit-learn", "onnxruntime", "numpy")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def main() -> None:
    listing = "\n".join(f"  {name:10}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        "bench/run", description=__doc__, epilog=f"sections:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="what to run (default: all but the slow)")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that the benchmark works")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the public catalogues")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    if not (args.data / "sdss/test.parquet").exists():
        parser.error(f"{args.data} lacks sdss/ and dc2/, each with train.parquet and test.parquet; see --data")
    # A setting left in the shell would change what is measured.
    for name in [name for name in os.environ if name.startswith("PHOTOZ_")]:
        del os.environ[name]

    with tempfile.TemporaryDirectory(prefix="photoz-bench-") as folder:
        bench = Workbench(args.data.resolve(), Path(folder), args.quick)
        print(f"`{shlex.join(['bench/run', *sys.argv[1:]])}` on {processor()}, {os.cpu_count()} cores.")
        print(f"{output_of([bench.binary(), '--version']).strip()}.")
        print(", ".join(f"{peer} {version(peer)}" for peer in PEERS) + ".")
        if args.quick:
            print("\n**A quick run: its figures mean nothing.**")
        for name in dict.fromkeys(args.sections or [name for name in SECTIONS if name not in SLOW]):
            start = time.monotonic()
            SECTIONS[name](bench)
            print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
        if bench.targets:
            print_table("Targets", ["", "measured", "target", ""], bench.targets)


if __name__ == "__main__":
    main()
