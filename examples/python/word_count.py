"""A program that knows nothing of traceglass: it counts words in the standard library, in parallel.

    traceglass record --include word_count -- python word_count.py
    traceglass view word_count.tgr

The workers each get a process in the timeline. Their time goes to `tally`, not to `read`.
"""

import re
import sysconfig
from collections import Counter
from multiprocessing import Pool
from pathlib import Path


def read(path):
    return path.read_text(encoding="utf-8", errors="replace")


def tally(text):
    return Counter(re.findall(r"[a-z]{4,}", text))


def count_file(path):
    return tally(read(path))


def merge(counts):
    total = Counter()
    for each in counts:
        total.update(each)
    return total


def main():
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    with Pool(2) as pool:
        print(merge(pool.imap_unordered(count_file, paths)).most_common(3))


if __name__ == "__main__":
    main()
