"""Prints, as JSON, the line tables of some of the standard library, with what Python itself reads in them."""
import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


module = compile(Path(argparse.__file__).read_text(), "argparse", "exec")
json.dump([[list(code.co_linetable), code.co_firstlineno,
            [[line, column] for line, _, column, _ in code.co_positions()]]
           for code in codes_in(module)], sys.stdout)
