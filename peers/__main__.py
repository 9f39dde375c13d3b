"""Times wakegym beside its peers, and prints a table of medians and ratios."""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
from pathlib import Path

from peers import contest, program, report
from peers.works import works


def processor() -> str:
    """Adds the family to the name, which a virtual machine may give to several generations."""
    info = dict(re.findall(r"^(model name|cpu family)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return f"{info['model name']} of family {info['cpu family']}" if "cpu family" in info else platform.machine()


def main() -> int:
    names = list(works(1))
    parser = argparse.ArgumentParser(prog="peers", description=__doc__)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--rounds", type=int, help="the rounds of each side; by default 3, and 5 seeds for ppo")
    parser.add_argument("--cores", type=int, default=2, help="how many cores all sides get; by default 2")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to this file")
    parser.add_argument("--save", action="store_true", help="update peers/results.json and the table in docs/speed.md")
    args = parser.parse_args()
    allowed = sorted(os.sched_getaffinity(0))
    if unknown := [name for name in args.work if name not in names]:
        parser.error(f"there is no work {unknown[0]}, only {', '.join(names)}")
    if args.rounds is not None and args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if args.cores < 1:
        parser.error("--cores must be at least 1")
    cores = allowed[: args.cores]
    os.sched_setaffinity(0, cores)

    machine = f"{processor()}, {len(cores)} core{'s' * (len(cores) > 1)}, {program.simd_path()} kernels"
    records, notes, samples, failed = {}, [], {}, []
    for name in dict.fromkeys(args.work or names):
        work = works(len(cores))[name]
        print(f"{name}: {work.title} ({work.unit})", file=sys.stderr, flush=True)
        try:
            results = contest.run(work, args.rounds or work.rounds)
        except RuntimeError as error:
            failed.append(f"- `{name}`: {error}")
            continue
        records[name] = report.Record(machine, [report.compare(work, each, results) for each in work.comparisons])
        if args.save:
            saved = report.load() | {name: records[name]}
            report.save({each: saved[each] for each in names if each in saved})
        samples[name] = {side: dataclasses.asdict(result) for side, result in results.items()}
        for side, result in results.items():
            if note := result.unavailable or "; ".join(dict.fromkeys(s.note for s in result.samples if s.note)):
                notes.append(f"- `{name}`, {side}: {note}")

    print(report.table(records), *notes, *failed, sep="\n")
    if args.json:
        table = [vars(line) for record in records.values() for line in record.lines]
        loose = json.dumps({"machine": machine, "table": table, "samples": samples})
        args.json.write_text(json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=1) + "\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
