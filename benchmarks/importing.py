"""Whole imports with three topics, in turns with the peer."""

import sys
import tempfile
from collections import defaultdict

from timing import HERE, TWEETPULSE, have_services, median, new_services, rate, timed

PEER, OURS = "The peer's design", "`run`, English"


def rows(bench):
    for count in (200_000, 10_000):
        files = [
            texts.write(bench.folder / name, count)
            for texts, name in ((bench.en, "en.jsonl"), (bench.en, "en.csv"), (bench.tr, "tr.jsonl"))
        ]
        rounds = [dict(_one_round(bench, *files)) for _ in range(bench.rounds)]
        ratios = defaultdict(list)
        for timings in rounds:
            for name, timing in timings.items():
                ratios[name].append(timings[PEER if name == OURS else OURS].seconds / timing.seconds)
        for name in rounds[0]:
            ratio = sorted(ratios[name])[len(rounds) // 2]
            remark = (
                ""
                if name == PEER
                else f", **{ratio:.2f}x** " + ("the peer" if name == OURS else "English `run`")
            )
            yield rate(name, count, median([timings[name] for timings in rounds]), remark)


def _one_round(bench, english, table, turkish):
    with tempfile.TemporaryDirectory() as work:

        def run(file, texts):
            return timed(
                TWEETPULSE, "run", file, "--db", f"{work}/{file.name}.db", "--no-dashboard", *texts.tracked()
            )

        yield PEER, timed(sys.executable, HERE / "peer.py", english, f"{work}/peer.db")
        yield OURS, run(english, bench.en)
        yield "`run`, Turkish", run(turkish, bench.tr)
        yield "`run`, CSV with no language column", run(table, bench.en)
    if have_services():
        with new_services() as (kafka, db):
            yield "`ingest` to Kafka", timed(TWEETPULSE, "ingest", english, *kafka)
            yield (
                "`process`, Kafka to PostgreSQL",
                timed(TWEETPULSE, "process", *kafka, "--db", db, "--until-idle", *bench.en.tracked()),
            )
