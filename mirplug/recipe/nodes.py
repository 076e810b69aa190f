"""A recipe as a tree in which every value knows where it was written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from mirplug.errors import InputError

MAX_VALUES = 20_000
"""With every alias written out."""
MAX_DEPTH = 30

# YAML 1.2's scalars. PyYAML follows 1.1, where 1e-3 is text and a composer called No is false.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,30}")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Node:
    value: Any
    """A scalar, a list of nodes, a dict of nodes, or a component object."""
    place: str
    folder: Path = Path()
    """What a relative path here is relative to."""

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    @classmethod
    def of(cls, value: Any, place: str) -> Node:
        """Wrap Python values."""
        if isinstance(value, Mapping):
            return cls({str(key): cls.of(entry, place) for key, entry in value.items()}, place)
        if isinstance(value, list | tuple):
            return cls([cls.of(entry, place) for entry in value], place)
        return value if isinstance(value, Node) else cls(value, place)


def parse(text: str, origin: str, folder: Path = Path(), *, lines: bool = True) -> Node:
    """Read YAML as data alone. `origin` names the text in messages."""
    counter = count()

    def place(mark: yaml.Mark | None) -> str:
        return f"{origin}, line {mark.line + 1}" if lines and mark else origin

    def convert(source: yaml.Node, where: str, depth: int) -> Node:
        if next(counter) > MAX_VALUES or depth > MAX_DEPTH:
            raise _too_large(where)
        if source.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "seq", "map"):
            raise InputError(f"{where}: a recipe is plain data, and takes no tag ({source.tag}).")
        if isinstance(source, yaml.ScalarNode):
            return Node(source.value if source.style else _scalar(source.value), where, folder)
        if isinstance(source, yaml.SequenceNode):
            entries = [convert(entry, place(entry.start_mark), depth + 1) for entry in source.value]
            return Node(entries, where, folder)
        mapping: dict[str, Node] = {}
        for key, entry in source.value:
            at = place(key.start_mark)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{at}: a key must be a name.")
            if key.value in mapping:
                first = mapping[key.value].place.rpartition(", ")[2]
                raise InputError(f'{at}: "{key.value}" is a duplicate of {first}. Keep one.')
            mapping[key.value] = convert(entry, at, depth + 1)
        return Node(mapping, where, folder)

    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        begun = (
            f" ({error.context}, from line {error.context_mark.line + 1})"
            if lines and error.context_mark
            else ""
        )
        blanks = " Use plain spaces, not tabs or no-break spaces." * bool(
            {"\t", "\xa0"} & set(text)
        )
        raise InputError(
            f"{place(error.problem_mark)}: this is not valid YAML: {error.problem}{begun}.{blanks}"
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{origin}: it holds control characters, so it is no recipe.") from None
    except RecursionError:
        raise _too_large(origin) from None
    return convert(root, place(root.start_mark), 0) if root else Node(None, origin, folder)


def parse_settings(settings: Iterable[str]) -> dict[str, Node]:
    """Read the arguments of --set."""
    nodes = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write KEY=VALUE, as in evaluation.folds=5.")
        nodes[key.strip()] = parse(value, f"--set {key}", lines=False)
    return nodes


def _too_large(place: str) -> InputError:
    return InputError(
        f"{place}: the recipe is past the limit of {MAX_DEPTH} levels of nesting, or of "
        f"{MAX_VALUES:,} values with its aliases written out."
    )


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
