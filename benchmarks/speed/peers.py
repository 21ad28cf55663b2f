"""One peer's job, timed in the peers' own environment: python peers.py JOB FILE [MORE]"""

import json
import sys
import time
import warnings

import numpy as np


def t2_and_terms(path):
    from tsquared import HotellingT2, MYTDecomposition

    x = np.load(path)
    fitted, start = HotellingT2().fit(x[:5_000]), time.perf_counter()
    fitted.score_samples(x)
    MYTDecomposition(fitted).conditional_t2_terms(x)
    return time.perf_counter() - start, None


def score_file(path, output):
    """A row's T², its signal and its top station, as `stationwatch score` gives them."""
    import pandas as pd
    from tsquared import HotellingT2, MYTDecomposition

    frame = pd.read_csv(path, index_col=0)
    fitted = HotellingT2().fit((x := frame.to_numpy())[:20_000])
    t2, terms = fitted.score_samples(x), MYTDecomposition(fitted).conditional_t2_terms(x)
    scores = {"t2": t2, "signal": t2 > fitted.ucl_indep_, "top": frame.columns[terms.argmax(1)]}
    pd.DataFrame(scores, frame.index).to_csv(output)


def mcd(path, support):
    from sklearn.covariance import MinCovDet

    x, start = np.load(path), time.perf_counter()
    fitted = MinCovDet(support_fraction=float(support), random_state=0).fit(x)
    return time.perf_counter() - start, np.linalg.slogdet(np.cov(x[fitted.raw_support_].T))[1]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        json.dumps({"t2": t2_and_terms, "file": score_file, "mcd": mcd}[sys.argv[1]](*sys.argv[2:]))
    )
