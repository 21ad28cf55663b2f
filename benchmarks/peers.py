"""One peer's job, timed in the peers' own environment: python peers.py JOB FILE.npy"""

import json
import sys
import time
import warnings

import numpy as np


def t2_and_terms(x):
    from tsquared import HotellingT2, MYTDecomposition

    fitted, start = HotellingT2().fit(x[:5_000]), time.perf_counter()
    fitted.score_samples(x)
    MYTDecomposition(fitted).conditional_t2_terms(x)
    return time.perf_counter() - start, None


def mcd(x):
    from sklearn.covariance import MinCovDet

    start = time.perf_counter()
    fitted = MinCovDet(support_fraction=float(sys.argv[3]), random_state=0).fit(x)
    return time.perf_counter() - start, np.linalg.slogdet(np.cov(x[fitted.raw_support_].T))[1]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps({"t2": t2_and_terms, "mcd": mcd}[sys.argv[1]](np.load(sys.argv[2]))))
