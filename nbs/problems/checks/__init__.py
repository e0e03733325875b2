"""`check(your_function)` tries a function from a problem sheet, and says what is wrong with it.

The checks hold no solutions. They use cases worked by hand, properties that any right answer has,
and answers from other libraries.
"""

from . import classifiers, densities
from .marking import CHECKS, Verdict, check

__all__ = ["CHECKS", "Verdict", "check", "classifiers", "densities"]
