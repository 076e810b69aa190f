"""Digests that change whenever a component's parameters or code do."""

import hashlib
import os
import sys
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from mirplug.interfaces.component import Component

SOURCE_DIGEST = "_source_digest"
"""Set on a class from a single file, whose workers get the class but not the file."""


def digest(*parts: object) -> str:
    """Digest plain values by their `repr`."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def fingerprint(component: Component) -> str:
    """Digest a component's code and parameters, with those of the components inside it."""
    parameters = (
        {field.name: getattr(component, field.name) for field in fields(component)}
        if is_dataclass(component)
        else vars(component)
    )
    return digest(code_digest(type(component)), _identity(parameters))


def _identity(value: Any) -> object:
    if isinstance(value, Component):
        return fingerprint(value)
    if isinstance(value, dict):
        return {key: _identity(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_identity(entry) for entry in value]
    if isinstance(value, Path) and value.is_file():
        return _files_digest([value])
    if value is None or isinstance(value, bool | int | float | str | Path):
        return value
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()


def code_digest(kind: type) -> str:
    """Digest every package that a class or its bases come from, data files included."""
    bases = [base for base in kind.__mro__ if issubclass(base, Component)]
    return digest(kind.__qualname__, [_origin_digest(base) for base in bases])


def _origin_digest(kind: type) -> str:
    package = kind.__module__.partition(".")[0]
    if stamp := vars(kind).get(SOURCE_DIGEST):
        return str(stamp)
    if package == "__main__" or not hasattr(sys.modules.get(package), "__file__"):
        # A notebook's class has no file, but pickling it by value gathers all the code it uses.
        return hashlib.sha256(cloudpickle.dumps(kind)).hexdigest()
    return _package_digest(package, Component if package == "mirplug" else kind)


@cache
def _package_digest(package: str, loaded_as: type) -> str:
    """Remember by class, not by name, so that a reloaded module is read again."""
    module = sys.modules[package]
    roots = [Path(root) for root in getattr(module, "__path__", [])]
    if package == "mirplug":  # only these parts of the core shape a result
        roots = [roots[0] / part for part in ("types", "interfaces", "analysis")]
    files = [] if roots else [Path(str(module.__file__))]
    for root in roots:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
            files += [Path(folder, name) for name in sorted(names)]
    return _files_digest(files)


def _files_digest(files: list[Path]) -> str:
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])
