"""The compiled evaluator, which computes each distinct subtree of a batch of formulas once.

A program is the encoded nodes of a formula, in prefix order. A batch of programs is merged into
one list of steps, which runs on one block of rows at a time so that its registers stay in the
CPU cache. Kernels that call each other share this file, as Numba invalidates its cache by file.
"""

import struct
from collections.abc import Iterator, Sequence

import numpy as np

from gpmeasures.array_types import FloatArray, IntArray
from gpmeasures.formula.operators import CONSTANT, OPERATORS, Code
from gpmeasures.formula.tree import Formula, Node
from gpmeasures.jit import compile_kernel

BLOCK_ROWS = 128
_NODE_BYTES = 16
#: Batch size limits. A larger batch shares more subtrees, but does not fit in the CPU cache.
_BATCH_SCORES = 2_000_000
_BATCH_PROGRAMS = 1_000

_ARITY_BY_CODE = {operator.code: operator.arity for operator in OPERATORS.values()}
_ARITIES = np.array([_ARITY_BY_CODE.get(code, 0) for code in Code], np.int64)

# The fields of a step. _ARGUMENT is a column, the bits of a constant, or a row of the output.
_CODE, _ARGUMENT, _LEFT, _RIGHT, _TARGET = range(5)
_STORE = len(Code)
_UNSET = -1

_MANTISSA_MASK = (1 << 52) - 1
_SQRT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_ONE_BITS = int(np.float64(1).view(np.int64))
_TWO_TO_52_BITS = int(np.float64(2**52).view(np.int64))
_SMALLEST_NORMAL = float(np.finfo(np.float64).smallest_normal)
# ln 2 in two parts; the first is short enough for its multiples to be exact.
_LN2_HIGH = 2977044471 / 2**32
_LN2_LOW = 1.9082149292705877e-10


def encode_node(node: Node, terminals: Sequence[str]) -> bytes:
    """Return the operator code and the argument of `node`, as 16 bytes."""
    if node.operator is CONSTANT:
        return struct.pack("=qd", Code.CONSTANT, node.value)
    return struct.pack("=qq", node.operator.code, terminals.index(node.name) if node.name else 0)


def encode_formula(formula: Formula, terminals: Sequence[str]) -> bytes:
    """Return the program of `formula`, in which a terminal is its index in `terminals`."""
    return b"".join(encode_node(node, terminals) for node in formula.nodes)


def run_programs(programs: Sequence[bytes], columns: FloatArray) -> Iterator[FloatArray]:
    """Yield the scores (programs × rows) of each batch, with -inf for non-finite values."""
    row_count = columns.shape[1]
    batch_size = min(_BATCH_PROGRAMS, max(1, _BATCH_SCORES // max(1, row_count)))
    for start in range(0, len(programs), batch_size):
        batch = programs[start : start + batch_size]
        nodes = np.frombuffer(b"".join(batch), np.int64).reshape(-1, 2)
        sizes = np.fromiter(map(len, batch), np.int64, len(batch)) // _NODE_BYTES
        steps, register_count = _build_steps(nodes, sizes, _ARITIES)
        scores = np.empty((len(batch), row_count))
        _execute_steps(steps, np.empty((register_count, BLOCK_ROWS)), columns, scores)
        yield scores


def evaluate_formulas(
    formulas: Sequence[Formula], terminals: Sequence[str], columns: FloatArray
) -> FloatArray:
    """Return the scores (formulas × rows), given `columns` of shape terminals × rows."""
    programs = [encode_formula(formula, terminals) for formula in formulas]
    return np.concatenate([*run_programs(programs, columns)] or [columns[:0]])


@compile_kernel
def compute_ln(x: float) -> float:
    """Return ln |x| with an error of at most 1 ULP, and 0 if `x` is 0.

    The C library's logarithm cannot be vectorised and differs between systems. With
    |x| = 2^k (1 + f) and s = f / (2 + f), ln(1 + f) = 2 (s + s^3/3 + s^5/5 + ...).
    """
    magnitude = abs(x)
    is_subnormal = magnitude < _SMALLEST_NORMAL
    bits = np.float64(magnitude * 2.0**54 if is_subnormal else magnitude).view(np.int64) + (
        _ONE_BITS - _SQRT_HALF_BITS
    )
    f = np.int64((bits & _MANTISSA_MASK) + _SQRT_HALF_BITS).view(np.float64) - 1.0
    # The exponent becomes a float through its bits: AVX2 cannot convert 64-bit integers.
    k = np.int64(((bits >> 52) & 0x7FF) | _TWO_TO_52_BITS).view(np.float64) - (2.0**52 + 1023)
    k -= 54.0 if is_subnormal else 0.0
    s = f / (2.0 + f)
    z = s * s
    w = z * z
    odd = z * (2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19)))))
    even = w * (2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17 + w * (2 / 21)))))
    half_square = 0.5 * f * f
    result = k * _LN2_HIGH - ((half_square - (s * (half_square + odd + even) + k * _LN2_LOW)) - f)
    return result if 0.0 < magnitude < np.inf else magnitude


@compile_kernel
def _build_steps(nodes: IntArray, sizes: IntArray, arities: IntArray) -> tuple[IntArray, int]:
    """Return the steps and the register count for programs whose nodes are (code, argument)."""
    steps = np.empty((len(nodes) + len(sizes), 5), np.int64)
    capacity = 16
    while capacity < 2 * len(nodes):
        capacity *= 2
    hash_table = np.empty(capacity, np.int64)
    for slot in range(capacity):
        hash_table[slot] = _UNSET
    stack = np.empty(len(nodes) + 1, np.int64)
    step_count = start = 0
    for program_index in range(len(sizes)):
        depth = 0
        for index in range(start + sizes[program_index] - 1, start - 1, -1):
            code, argument = nodes[index, 0], nodes[index, 1]
            arity = arities[code]
            left = stack[depth - 1] if arity > 0 else _UNSET
            right = stack[depth - 2] if arity > 1 else _UNSET
            depth -= arity
            key = (((argument ^ (argument >> 40)) * 31 + code) * 8191 + left) * 131071 + right
            # Open addressing with linear probing finds the step of an identical subtree.
            slot = ((key * 0x2545F4914F6CDD1D) >> 32) & (capacity - 1)
            while hash_table[slot] != _UNSET:
                step = hash_table[slot]
                is_same = steps[step, _CODE] == code and steps[step, _ARGUMENT] == argument
                if is_same and steps[step, _LEFT] == left and steps[step, _RIGHT] == right:
                    break
                slot = (slot + 1) & (capacity - 1)
            if hash_table[slot] == _UNSET:
                hash_table[slot] = step_count
                step_count = _append_step(steps, step_count, code, argument, left, right)
            stack[depth] = hash_table[slot]
            depth += 1
        step_count = _append_step(steps, step_count, _STORE, program_index, stack[0], _UNSET)
        start += sizes[program_index]
    return steps[:step_count], _allocate_registers(steps[:step_count])


@compile_kernel
def _append_step(
    steps: IntArray, index: int, code: int, argument: int, left: int, right: int
) -> int:
    steps[index, _CODE], steps[index, _ARGUMENT] = code, argument
    steps[index, _LEFT], steps[index, _RIGHT], steps[index, _TARGET] = left, right, _UNSET
    return index + 1


@compile_kernel
def _allocate_registers(steps: IntArray) -> int:
    """Replace step indices by registers in `steps`, and return the register count."""
    free_registers = np.empty(len(steps), np.int64)
    free_count = register_count = 0
    # In reverse order, the last use of a value is visited first.
    for step in range(len(steps) - 1, -1, -1):
        for side in (_LEFT, _RIGHT):
            source = steps[step, side]
            if source == _UNSET:
                continue
            if steps[source, _TARGET] == _UNSET:
                if free_count == 0:
                    free_registers[0] = register_count
                    free_count = 1
                    register_count += 1
                free_count -= 1
                steps[source, _TARGET] = free_registers[free_count]
            steps[step, side] = steps[source, _TARGET]
        # Freed only now, because a loop whose output overlaps its input is not vectorised.
        if steps[step, _CODE] != _STORE:
            free_registers[free_count] = steps[step, _TARGET]
            free_count += 1
    return register_count


@compile_kernel
def _execute_steps(
    steps: IntArray, registers: FloatArray, columns: FloatArray, scores: FloatArray
) -> None:
    """Fill `scores` (programs × rows) from `columns` (terminals × rows)."""
    r = registers
    for first_row in range(0, columns.shape[1], BLOCK_ROWS):
        rows = range(min(BLOCK_ROWS, columns.shape[1] - first_row))
        # An unsigned index avoids the negative-index check, which would prevent vectorisation.
        offset = np.uint64(first_row)
        for step in range(len(steps)):
            code, argument = steps[step, _CODE], steps[step, _ARGUMENT]
            a, b, out = steps[step, _LEFT], steps[step, _RIGHT], steps[step, _TARGET]
            if code == Code.ADD:
                for i in rows:
                    r[out, i] = r[a, i] + r[b, i]
            elif code == Code.SUBTRACT:
                for i in rows:
                    r[out, i] = r[a, i] - r[b, i]
            elif code == Code.MULTIPLY:
                for i in rows:
                    r[out, i] = r[a, i] * r[b, i]
            elif code == Code.DIVIDE:
                for i in rows:
                    quotient = r[a, i] / r[b, i]
                    r[out, i] = quotient if r[b, i] != 0.0 else 1.0
            elif code == Code.LN:
                for i in rows:
                    r[out, i] = compute_ln(r[a, i])
            elif code == Code.IF:
                for i in rows:
                    x, y = r[a, i], r[b, i]
                    r[out, i] = x if columns[argument, offset + np.uint64(i)] != 0.0 else y
            elif code == _STORE:
                for i in rows:
                    x = r[a, i]
                    scores[argument, offset + np.uint64(i)] = x if abs(x) < np.inf else -np.inf
            elif code == Code.TERMINAL:
                for i in rows:
                    r[out, i] = columns[argument, offset + np.uint64(i)]
            elif code == Code.CONSTANT:
                value = np.int64(argument).view(np.float64)
                for i in rows:
                    r[out, i] = value
            elif code == Code.MIN:
                for i in rows:
                    x, y = r[a, i], r[b, i]
                    r[out, i] = x if (x < y) | (x != x) else y
            elif code == Code.MAX:
                for i in rows:
                    x, y = r[a, i], r[b, i]
                    r[out, i] = x if (x > y) | (x != x) else y
            elif code == Code.SQRT:
                for i in rows:
                    r[out, i] = np.sqrt(abs(r[a, i]))
            elif code == Code.ABS:
                for i in rows:
                    r[out, i] = abs(r[a, i])
            elif code == Code.NEGATE:
                for i in rows:
                    r[out, i] = -r[a, i]
            elif code == Code.SIGN:
                for i in rows:
                    x = r[a, i]
                    r[out, i] = 1.0 if x > 0.0 else -1.0 if x < 0.0 else x
            elif code == Code.POWER:
                for i in rows:
                    x, y = r[a, i], r[b, i]
                    r[out, i] = x * x if y == 2.0 else x**y
