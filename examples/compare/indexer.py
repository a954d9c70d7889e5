"""A search index to compare and check; see docs/compare.md.

With --regress it ranks by sorting everything, and checks each document, which it did not before.
"""

import heapq
import random
import sys
from collections import Counter

import traceglass as tg

REGRESS = "--regress" in sys.argv
generator = random.Random(1)
WORDS = [f"word{number}" for number in range(3000)]


def index_batch(counts):
    with tg.span("read"):
        documents = [" ".join(generator.choices(WORDS, k=100)) for _ in range(8)]
    for document in documents:
        if REGRESS:
            with tg.span("validate"):
                document.encode("ascii")
        with tg.span("tokenize"):
            words = document.upper().lower().split()
        with tg.span("count"):
            counts.update(words)
    with tg.span("rank"):
        if REGRESS:
            return sorted(counts, key=counts.get, reverse=True)[:10]
        return heapq.nlargest(10, counts, key=counts.get)


counts = Counter()
for _ in range(150):
    with tg.span("batch"):
        index_batch(counts)
