"""The types that an OpenCL kernel declares. A device would read an array of another as garbage."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}


def _type_of(parameter: str, source: str) -> np.dtype[Any] | None:
    declaration = re.sub(r"\bunsigned\s+(?=char|short|int|long)", "u", parameter)
    declaration = re.sub(r"\bunsigned\b", "uint", declaration)
    for word in re.findall(r"\w+", declaration):
        aliases = re.findall(rf"\btypedef\s+([\w\s]+?)\s+{word}\s*;|#\s*define\s+{word}[ \t]+(\w+)", source)
        if len(aliases) == 1:
            return _type_of("".join(aliases[0]), "")
        scalar = re.fullmatch(r"([a-z]+)(?:2|3|4|8|16)?", word)
        if scalar and scalar[1] in _TYPES:
            return np.dtype(_TYPES[scalar[1]])
    return None


def parameter_type(source: str | None, name: str, index: int) -> np.dtype[Any] | None:
    """Of the only kernel, or the one with that name: the type of a parameter, or of what it points
    to, or of a vector's parts. None for a struct, and for what only the compiler could tell."""
    code = re.sub(r"//[^\n]*|/\*.*?\*/|__attribute__\s*\(\(.*?\)\)+", " ", source or "", flags=re.DOTALL)
    kernels = re.findall(r"\b(?:__)?kernel\s+void\s+(\w+)\s*\(([^()]*)\)", code)
    lists = [parameters.split(",") for found, parameters in kernels if len(kernels) == 1 or found == name]
    return _type_of(lists[0][index], code) if len(lists) == 1 and index < len(lists[0]) else None


def require_type(declared: np.dtype[Any] | None, dtype: np.dtype[Any], what: str) -> None:
    """A complex number is two reals to a kernel, a bool is a byte, and a record may be anything."""
    seen = np.empty(0, dtype).real.dtype
    if declared is None or dtype.kind == "V" or seen == declared or (seen == bool and declared.itemsize == 1):
        return
    raise TypeError(f"{what} has the type {dtype}, but the kernel takes {declared}")
