"""Call a student's function on a case, and describe how its answer differs from the right one."""

import traceback
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

CHECKS: dict[str, Callable] = {}  # by the name of the function that each one checks
MOST_SHOWN = 12  # numbers of an array in a message


class Wrong(Exception):
    """What is wrong with an answer, in words for the student."""


@dataclass(frozen=True, repr=False)
class Verdict:
    passed: bool
    message: str

    def __repr__(self) -> str:
        return self.message


def problem(checker: Callable) -> Callable:
    """Register the check of the function of the same name."""
    CHECKS[checker.__name__] = checker
    return checker


def shown(value) -> str:
    if not isinstance(value, np.ndarray):
        return "rng" if isinstance(value, np.random.Generator) else repr(value)
    if value.size > MOST_SHOWN:
        return f"<array of shape {value.shape}>"
    write = {"float_kind": "{:.5g}".format}
    return " ".join(np.array2string(value, separator=", ", formatter=write).split())


def written(function: Callable, arguments) -> str:
    return f"{function.__name__}({', '.join(map(shown, arguments))})"


def as_arrays(arguments) -> list:
    return [np.array(given) if isinstance(given, list) else given for given in arguments]


def answer(function: Callable, *arguments, hint: str = "") -> np.ndarray:
    """What the function returns, as an array of floats. Lists are passed to it as arrays."""
    arguments = as_arrays(arguments)
    call, passed = written(function, arguments), deepcopy(arguments)
    try:
        found = function(*passed)
    except NotImplementedError:
        raise
    except Exception as error:
        where = [step for step in traceback.extract_tb(error.__traceback__) if step.name in call]
        line = f" in the line `{where[-1].line}`" if where and where[-1].line else ""
        raise Wrong(f"{call} raised {type(error).__name__}{line}: {error}\n{hint}") from None
    if found is None:
        raise Wrong(f"{call} gave None. Is a `return` missing?")
    for before, after in zip(arguments, passed):
        if isinstance(before, np.ndarray) and before.tobytes() != after.tobytes():
            raise Wrong(f"{call} changed an array that it was given. Work on a copy.")
    try:
        return np.asarray(found, float)
    except (TypeError, ValueError):
        raise Wrong(f"{call} gave {found!r}, which is not a number or an array.") from None


def difference(found: np.ndarray, right: np.ndarray) -> str:
    """The simplest true description of how two answers differ."""
    if found.shape != right.shape:
        return f"Its shape is {found.shape}, and should be {right.shape}."
    if np.any(~np.isfinite(found) & np.isfinite(right)):
        return "It holds NaN or infinity, which come from 0/0, log(0) or an overflow."
    if np.unique(right).size > 1:
        largest, gaps = np.argmax(abs(right)), found - right
        ratio = found.flat[largest] / right.flat[largest]
        if ratio and np.allclose(found / ratio, right, rtol=1e-4, atol=1e-9):
            return f"Every value is {ratio:.4g} times what it should be."
        if np.allclose(gaps, gaps.flat[0], rtol=1e-4, atol=0):
            return f"Every value is off by {gaps.flat[0]:+.4g}."
    if found.size > MOST_SHOWN:
        worst = tuple(map(int, np.unravel_index(np.argmax(abs(found - right)), found.shape)))
        return f"At index {list(worst)} it has {found[worst]:.5g} in place of {right[worst]:.5g}."
    return ""


def expect(function: Callable, *arguments, gives, hint: str, rtol=1e-5, atol=1e-9) -> None:
    """Raise `Wrong` unless the function `gives` the right answer to these arguments."""
    found, right = answer(function, *arguments, hint=hint), np.asarray(gives, float)
    if found.shape != right.shape or not np.allclose(found, right, rtol, atol):
        wanted = f", but should give {shown(right)}" if right.size <= MOST_SHOWN else ""
        gave = f"{written(function, as_arrays(arguments))} gave {shown(found)}{wanted}."
        raise Wrong("\n".join(filter(None, [gave, difference(found, right), hint])))


def require(holds, message: str) -> None:
    if not holds:
        raise Wrong(message)


def check(function: Callable) -> Verdict:
    """Try a function on cases of rising difficulty, and report the first that it gets wrong."""
    name = getattr(function, "__name__", None)
    if name not in CHECKS:
        raise ValueError(
            f"There is no check for {name or function!r}. Keep the name that the sheet gives the "
            "function, and pass the function itself, without calling it."
        )
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            CHECKS[name](function)
    except NotImplementedError:
        return Verdict(False, f"Not written yet: {name}, or a function that it calls, is blank.")
    except Wrong as wrong:
        return Verdict(False, f"Not right yet. {wrong}".strip())
    return Verdict(True, f"Right: {name} passes every check.")
