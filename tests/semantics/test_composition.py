import numpy as np
import pytest

from gpmeasures.semantics.terminals import compute_neighbour_terminals


def make_unit_vectors(degrees):
    radians = np.radians(degrees)
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def test_neighbour_terminals_exclude_constituents():
    basis = make_unit_vectors([5, 10, 20, 30, 40, 50, 60, 70])
    basis_indices = np.array([[0], [6]])
    terminals = compute_neighbour_terminals(
        observed=make_unit_vectors([0]),
        constituents=make_unit_vectors([[5], [45]]),
        is_included=np.ones((2, 1), bool),
        basis=basis,
        basis_indices=basis_indices,
        neighbour_count=2,
    )
    # The observed neighbours are at 10° and 20°; those of the sum, at 25°, are at 20° and 30°.
    assert terminals["overlap"].tolist() == [1 / 2]
    assert terminals["density"] == pytest.approx([np.cos(np.radians([10, 20])).mean()])
    assert terminals["rank_first"].tolist() == [1]
    assert terminals["rank_last"].tolist() == [5]
