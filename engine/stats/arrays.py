"""The array types of the package."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Counts = NDArray[np.int16]  # of stations in a row
Mask = NDArray[np.bool_]
