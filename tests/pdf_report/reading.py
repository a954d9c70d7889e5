"""Makes reports, and reads them back from the PDF's own geometry."""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pdfplumber
from pdfminer.layout import LTChar, LTCurve, LTFigure, LTImage

from traceglass.cli import _run

BODY_TOP, BODY_BOTTOM = 62, 550


class Label(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self):
        return (self.top + self.bottom) / 2


def _labels(chars, height):
    """Characters that follow each other along a line are one label."""
    labels, before = [], None
    for char in chars:
        baseline, size = height - char.matrix[5], char.size
        box = char.x0, baseline - 0.76 * size, char.x1, baseline + 0.2 * size
        if before and abs(box[3] - before[3]) < 0.01 and abs(box[0] - before[2]) < 0.2 * size:
            labels[-1] = labels[-1]._replace(text=labels[-1].text + char.get_text(), right=box[2])
        else:
            labels.append(Label(char.get_text(), *box))
        before = box
    return labels


class Page:
    def __init__(self, page):
        def all_of(kind):  # several times faster than pdfplumber's lists of dicts
            return [each for each in page.layout if isinstance(each, kind)]

        self.labels = _labels(all_of(LTChar), page.height)
        self.texts = [label.text for label in self.labels]
        self.title, self.text = self.texts[0], " ".join(self.texts)
        self.paths = [[(x, page.height - y) for x, y in each.pts] for each in all_of(LTCurve)]
        self.images = [i for each in all_of(LTFigure) for i in each if isinstance(i, LTImage)]
        self.width, self.height = page.width, page.height

    def label(self, text):
        return next(label for label in self.labels if label.text == text)

    def row(self, text):
        """The texts on the line of the first label that has this one."""
        first = self.label(text)
        return [each.text for each in self.labels if abs(each.middle - first.middle) < 1]

    def overlaps(self):
        left, top, right, bottom = np.array([label[1:] for label in self.labels]).T
        before = (left[:, None] < right) & (top[:, None] < bottom)
        pairs = np.argwhere(np.triu(before & before.T, 1))
        return [(self.labels[a], self.labels[b]) for a, b in pairs]

    def check(self):
        assert any(BODY_TOP < label.top < BODY_BOTTOM for label in self.labels), "it is blank"
        assert self.paths
        assert not self.images
        assert not self.overlaps()
        for label in self.labels:
            assert 25 < label.left < label.right < self.width - 25, label
            assert 15 < label.top < label.bottom < self.height - 10, label
            assert not label.top < BODY_BOTTOM + 2 < label.bottom, label


class Report:
    """Reading one checks each of its pages."""

    def __init__(self, path):
        with pdfplumber.open(path) as pdf:
            self.pages = [Page(page) for page in pdf.pages]
        for page in self.pages:
            page.check()
        self.titles = [page.title for page in self.pages[1:]]

    def __getitem__(self, title):
        return next(page for page in self.pages if page.title == title)

    def check_contents(self):
        first = self.pages[0]
        listed = first.texts[first.texts.index("Contents") :]
        for number, page in enumerate(self.pages[1:], 2):
            if not page.title.endswith(", continued"):
                assert (page.title, str(number)) in pairwise(listed)


def write_report(*arguments, status=0):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        assert _run(["report", *map(str, arguments)]) == status


def report(trace, *options, status=0):
    path = trace.parent / f"{trace.name}.pdf"
    write_report(trace, "-o", path, "--overwrite", *options, status=status)
    return Report(path)
