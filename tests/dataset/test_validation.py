import pandas as pd
import pytest

from gpmeasures import GpmeasuresError
from gpmeasures.dataset.validation import validate_table


def test_marginals_may_overlap_only_if_equal():
    # The corpus "ha ha ha ha" has the same four tokens in both marginals.
    table = pd.DataFrame({"ngram": ["ha ha"], "f_a": 4, "f_b": 4, "f_ab": 3, "N": 4})
    assert validate_table(table)["f_ab"].tolist() == [3]
    with pytest.raises(GpmeasuresError, match="do not fit in N = 4"):
        validate_table(table.assign(ngram="ha ho", f_b=3, f_ab=2))
