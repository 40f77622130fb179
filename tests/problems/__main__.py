import argparse
import sys
from collections import Counter

from .harness import KINDS, family_of, module_of, run

parser = argparse.ArgumentParser(
    prog="scripts/problems", description="Solves seeded problems with known answers."
)
parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, help="of each kind")
arguments = parser.parse_args()

passed = True
for kind in arguments.kinds or KINDS:
    tally = Counter()
    for seed in range(arguments.first, arguments.first + (arguments.count or module_of(kind).COUNT)):
        trial = run(kind, seed)
        tally.update(
            all=1, answers=int(trial.has_answer), missed=int(trial.missed), false=int(trial.false_success)
        )
        if trial.false_success or trial.missed:
            fault = "FALSE SUCCESS" if trial.false_success else "missed"
            print(f"  {fault}: seed {seed}, {family_of(kind, seed).__name__}, {trial.outcome}. {trial.story}")
    reached = tally["answers"] - tally["missed"]
    print(
        f"{kind}: {tally['all']} problems, {tally['false']} converged and wrong; "
        f"{reached} of the {tally['answers']} with an answer reached it",
        flush=True,
    )
    passed = passed and not tally["false"] and reached >= 0.99 * tally["answers"]
sys.exit(0 if passed else 1)
