"""Fit Operon's symbolic regression to labels: python operon.py FILE.

FILE is an .npz archive of `features`, `labels` and `test_features`. The predictions for
`test_features` are printed as JSON.
"""

import json
import sys

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

if __name__ == "__main__":
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,logabs,constant,variable",
        population_size=500,
        generations=40,
        optimizer_iterations=5,
        max_length=25,
        max_evaluations=10**9,
        n_threads=1,
        random_state=0,
    )
    with np.load(sys.argv[1]) as archive:
        model.fit(archive["features"], archive["labels"])
        predictions = model.predict(archive["test_features"])
    print(json.dumps(np.nan_to_num(predictions).tolist()))
