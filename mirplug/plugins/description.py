"""A component's reference entry, taken from the component itself."""

import ast
import inspect
import re
import textwrap
from dataclasses import MISSING
from itertools import pairwise
from typing import Any

import yaml

from mirplug.errors import InputError
from mirplug.plugins.registry import Listed
from mirplug.recipe.blocks import block_of, hints_of, parameters_of
from mirplug.report.blocks import Grid, Part, Section, Text
from mirplug.types.schemas import STANDARD_FEATURES

_BOUNDS = {"Gt": ">", "Ge": ">=", "Lt": "<", "Le": "<="}


def description(listed: Listed) -> Section:
    kind = listed.load()
    paragraphs = inspect.cleandoc(kind.__doc__ or listed.entry.summary).split("\n\n")
    parts: list[Part] = [Text(" ".join(paragraph.split())) for paragraph in paragraphs]
    meanings, rows = _field_docs(kind), []
    for name, field in parameters_of(kind).items():
        default = field.default if field.default_factory is MISSING else field.default_factory()
        shown = "required" if default is MISSING else _inline(block_of(default))
        rows.append([name, _type_name(hints_of(kind)[name]), shown, meanings.get(name, "")])
    if rows:
        parts.append(Grid(["Parameter", "Type", "Default", "Meaning"], rows))
    parts += [Text(f"Reads: {', '.join(kind.suffixes)}")] if listed.entry.suffixes else []
    noun = listed.entry.kind.replace("_", " ")
    return Section(f"{listed.entry.name} ({noun}, from {listed.plugin})", parts + _wiring(kind))


def _wiring(kind: Any) -> list[Part]:
    try:
        component = kind()
    except (TypeError, ValueError, InputError):
        return [Text("Its inputs depend on its parameters.")]
    parts: list[Part] = []
    if component.requires or kind.kind in ("transform", "classifier"):
        parts.append(Text(f"Inputs: {', '.join(component.requires) or 'all features'}"))
    if component.provides:
        outputs = [
            f"{name} ({STANDARD_FEATURES[name].meaning})" if name in STANDARD_FEATURES else name
            for name in component.provides
        ]
        parts.append(Text(f"Outputs: {', '.join(outputs)}"))
    return parts


def _field_docs(kind: type) -> dict[str, str]:
    """Return the string under each field, which Python itself does not keep."""
    docs = {}
    for base in reversed(kind.__mro__):
        try:
            definition: Any = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        except (OSError, TypeError):
            continue
        for statements in pairwise(definition.body):
            match statements:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                    docs[name] = " ".join(text.split())
    return docs


def _type_name(hint: Any) -> str:
    text = hint.__name__ if inspect.isclass(hint) else str(hint)
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Za-z])", "", text)
    text = re.sub(r"(Gt|Ge|Lt|Le)\(\w+=([^)]*)\)", lambda m: f"{_BOUNDS[m[1]]} {m[2]}", text)
    text = re.sub(r"Literal\[(.*?)\]", lambda m: m[1].replace("'", "").replace(", ", " | "), text)
    text = re.sub(r"Annotated\[(\w+), (.*?)\]", r"\1 \2", text)
    text = re.sub(r"Optional\[(.*)\]", r"\1 | None", text)
    return re.sub(r"tuple\[(.*), \.\.\.\]", r"list of \1", text).replace("None", "null")


def _inline(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=1e6).strip()[
        1:-1
    ]
