"""Components that are not installed: from a file that the user names, or from a notebook."""

import inspect
import os
import re
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

from mirplug.errors import InputError
from mirplug.interfaces.component import Component
from mirplug.plugins.catalogue import Entry
from mirplug.plugins.fingerprint import SOURCE_DIGEST, digest
from mirplug.plugins.registry import Listed, reason, registry

Plugin = str | os.PathLike[str] | Component | type[Component]


def use(plugin: Plugin) -> None:
    """Let this process's recipes name a component, or those of a Python file."""
    if isinstance(plugin, Component | type):
        kind = plugin if isinstance(plugin, type) else type(plugin)
        if registry().listing_of(kind) is None:
            _list(kind.__module__.strip("_"), kind)
    else:
        _use_file(Path(plugin))


def _use_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such plugin file.")
    source, plugin = path.read_bytes(), re.sub(r"\W", "_", path.stem)
    module = ModuleType(f"mirplug_file_{plugin}")
    module.__file__ = str(path.absolute())
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path}: the plugin failed to load: {reason(error)}") from error
    cloudpickle.register_pickle_by_value(module)  # workers need not see the file
    kinds = [
        kind
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, Component) and kind.__module__ == module.__name__
    ]
    for kind in kinds:
        setattr(kind, SOURCE_DIGEST, digest(source))
    if not (usable := [kind for kind in kinds if not inspect.isabstract(kind)]):
        lacks = [f"{k.__name__} lacks {', '.join(sorted(k.__abstractmethods__))}" for k in kinds]
        hint = "; ".join(lacks) or "Subclass one, such as mirplug.PairFunction"
        raise InputError(f"{path}: it defines no whole component. {hint}.")
    for kind in usable:
        _list(plugin, kind)


def _list(plugin: str, kind: type[Component]) -> None:
    summary = (kind.__doc__ or "").strip().partition("\n")[0]
    entry = Entry(kind.kind, kind.default_name(), summary, "", getattr(kind, "suffixes", ()))
    listed = Listed(plugin, entry, kind)
    others = [one for one in registry().listed if one.qualified_name != listed.qualified_name]
    registry().listed = [*others, listed]
