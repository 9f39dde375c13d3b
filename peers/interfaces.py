"""Prints how many steps a second each of the Python client's interfaces makes. It needs no peers."""

import argparse
import itertools
import statistics
from contextlib import closing

from peers import stepping


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    names = ["make", "make_vec", "same_step", "make_sb3_vec"]
    parser.add_argument("--env", default="Vortex-v0", help="the environment's id")
    parser.add_argument("--batch", type=int, default=1024, help="the slots of a vector environment")
    parser.add_argument("--rounds", type=int, default=3, help="the rounds of each interface")
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="what to measure")
    args = parser.parse_args()
    interfaces = {
        "make": lambda: stepping.single(args.env),
        "make_vec": lambda: stepping.vector(args.batch, "NextStep", args.env),
        "same_step": lambda: stepping.vector(args.batch, "SameStep", args.env),
        "make_sb3_vec": lambda: stepping.sb3_vector(args.batch, args.env),
    }

    print(f"{'interface':<14}{'median steps/s':>16}{'slowest':>12}{'fastest':>12}")
    for name in args.only:
        with closing(interfaces[name]()) as samples:
            found = [sample.value for sample in itertools.islice(samples, args.rounds)]
        print(f"{name:<14}{statistics.median(found):>16,.0f}{min(found):>12,.0f}{max(found):>12,.0f}")


if __name__ == "__main__":
    main()
