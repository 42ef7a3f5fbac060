"""Quality and speed of the built-in search alone, on one core, with no database or HTTP."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.search_sets import EVERYTHING, MODEL, SETS, encoded_set, live_entry, read
from sentinel.evaluation.ranking import hit, ndcg
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--cache", type=Path, help="a folder to keep the encoded memories in")
    options = parser.parse_args()
    encoder = Encoder(options.model)
    encoder.load()
    print(f"{'':20} nDCG@10  hit@5  related  p50 ms  p95 ms  of it search")
    means = []
    for name in SETS:
        blobs, index = encoded_set(name, encoder, options.cache), Index()
        index.apply(map(live_entry, range(len(blobs)), blobs, blobs.values()))
        quality, seconds = [], []
        for labelled in read(name, "queries"):
            started = time.thread_time()
            query = encoder.query(labelled["question"])
            encoded = time.thread_time()
            hits = index.search(query, EVERYTHING, 10)
            ended = time.thread_time()
            seconds.append((ended - started, ended - encoded))
            ranked, relevant = [found.memory_id for found in hits], labelled["relevant"]
            quality.append((ndcg(ranked, relevant), hit(ranked, relevant), hits[0].related))
        gain, hit_rate, related = np.mean(quality, axis=0)
        (p50, search), (p95, _) = np.percentile(seconds, [50, 95], axis=0) * 1000
        print(
            f"{name:20} {gain:7.3f} {hit_rate:6.3f} {related:8.3f} {p50:7.2f} {p95:7.2f}"
            f" {search:13.2f}"
        )
        means.append(gain)
    print(f"{'mean':20} {np.mean(means):7.3f}")


if __name__ == "__main__":
    main()
