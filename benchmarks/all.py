"""Every benchmark, as one Markdown table: `all.py DATA [PART...]`.

DATA has folders `en` and `tr` of tables with a text column. Kafka and PostgreSQL are included if
`scripts/services start` has been run.
"""

import argparse
import tempfile
from pathlib import Path
from types import SimpleNamespace

import asking
import formats
import importing
import scoring
import streaming
from archives import Texts

PARTS = {
    "importing": importing.rows,
    "scoring": scoring.rows,
    "streaming": streaming.rows,
    "scaling": streaming.scaling,
    "asking": asking.rows,
    "growing": asking.growing,
    "formats": formats.rows,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profiling", action="store_true", help="use the texts that the table leaves out")
    arguments = parser.parse_args()
    en, tr = (Texts.read(arguments.data, lang, profiling=arguments.profiling) for lang in ("en", "tr"))
    print(f"Texts: {en.described(200_000)}; {tr.described(200_000)}; {en.described(1_000_000)}.\n")
    print("| Work | Posts | Result | Peak MB |\n|---|--:|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bench = SimpleNamespace(
            en=en, tr=tr, rounds=arguments.rounds, folder=Path(folder), data=Path(arguments.data)
        )
        for part in arguments.parts or PARTS:
            for row in PARTS[part](bench):
                print(row, flush=True)
