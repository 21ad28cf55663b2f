"""Recognising Tennessee Eastman faults: python -m benchmarks.classification FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np

import engine
from benchmarks import report
from benchmarks.real_data import FAINT, FAULT_START

FAULTS = range(1, 22)


def trained(folder, method="auto", without=None):
    faults = {str(i): folder / f"tep/train_{i:02}.csv" for i in FAULTS if i != without}
    return engine.fit_classifier(faults, normal=folder / "tep/train_00.csv", method=method)


def share_called(classifier, folder, fault, label):
    labels = classifier.predict(folder / f"tep/test_{fault:02}.csv")["label"]
    return (labels[FAULT_START:] == label).mean()


def over_faults(shares):
    """The mean over all 21, and over the 18 clearer ones."""
    return np.mean(shares), np.delete(shares, np.subtract(FAINT, 1)).mean()


def right(classifier, folder):
    return over_faults([share_called(classifier, folder, i, str(i)) for i in FAULTS])


def measured(folder, method):
    start, classifier = time.perf_counter(), trained(folder, method)
    seconds = time.perf_counter() - start
    return [method, *(f"{share:.1%}" for share in right(classifier, folder)), f"{seconds:.1f} s"]


if __name__ == "__main__":
    data, methods = Path(sys.argv[1]), ("auto", "lda", "qda", "logistic", "tree", "knn")
    report.table(["Method", "21 faults", "18 faults", "Fit"], (measured(data, m) for m in methods))
    unknown = [share_called(trained(data, without=i), data, i, "unknown") for i in FAULTS]
    report.table(["Left out", *map(str, FAULTS)], [["Unknown", *(f"{s:.0%}" for s in unknown)]])
    print("\nMean over 21 and 18 faults: {:.0%}, {:.0%}".format(*over_faults(unknown)))
