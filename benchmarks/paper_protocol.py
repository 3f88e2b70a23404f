"""Time the Transformer paper's protocol after embedding: Table I for 1,000 people.

The embeddings are random, since the time does not depend on them.
"""

import argparse
import resource
import time

import numpy as np

from keygait.model.bundle import Bundle
from keygait.model.model import Model, load_model
from keygait.research.paper.protocol import ENROLMENTS, LENGTH, Embedded
from keygait.scoring.embedding import Embedding
from keygait.scoring.stored import Extent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1000)
    count = parser.parse_args().people
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(count, 1, 64)) + rng.normal(0, 2, (count, 15, 64))).astype("f4")
    people = {
        str(person): [Embedding(v, np.ones_like(v), Extent(LENGTH, 0, 0), "physical") for v in own]
        for person, own in enumerate(vectors)
    }
    # No network runs, so any will do for a bundle that scores by the paper's mean distance.
    bundle = Bundle.of_network(load_model().bundle.network, "paper", LENGTH, "mean-distance", "")
    embedded = Embedded.under(Model(bundle), people)

    began, cpu = time.perf_counter(), time.process_time()
    for enrol in ENROLMENTS:
        embedded.error_rates(enrol)
    wall, cpu = time.perf_counter() - began, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count:,} people, average and global EER at E = {', '.join(map(str, ENROLMENTS))}")
    print(f"{wall:.2f} s in all ({cpu:.2f} s of CPU); the process peaked at {peak:.0f} MB")


if __name__ == "__main__":
    main()
