"""Generates reference.md from `--help`, api.md from the source, and the tables of terminals."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import is_typeddict

import click

import gpmeasures
from gpmeasures.cli import main
from gpmeasures.dataset.schema import TERMINALS
from gpmeasures.dataset.terminal_specs import Source
from gpmeasures.measures.definitions import COMPOSITION_DEFINITIONS

DOCS_DIRECTORY = Path(__file__).parent
TERMINAL_TABLE = re.compile(r"(<!-- terminals: (\w+) -->\n).*?(<!-- end of terminals -->)", re.S)
DESCRIPTION_HEADERS = {
    Source.TARGET_CORPUS: "How often the corpus has",
    Source.DICTIONARY: "In the dictionary",
}
MAX_SIGNATURE_WIDTH = 100
DOCSTRING_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n((?: {4}.*\n?)+)", re.M)
API_INTRODUCTION = """\
Generated from the signatures and docstrings; [Python](python.md) is the guide. Import the
functions and classes from `gpmeasures`. `**options: Unpack[X]` accepts the keys of `X`, which are
listed under [keyword arguments](#keyword-arguments)."""


def render_command_reference() -> str:
    root = click.Context(main, info_name="gpmeasures", terminal_width=100, **main.context_settings)
    blocks = [
        "# Command reference",
        "Generated from `--help`. [Commands](commands.md) explains them.",
    ]
    for name, command in main.commands.items():
        help_text = command.get_help(click.Context(command, root, name))
        blocks += [f"## {name}", f"```text\n{help_text}\n```"]
    return "\n\n".join(blocks) + "\n"


def render_terminal_table(source: Source) -> str:
    """Return a Markdown table of the terminals from `source`."""
    specs = [spec for spec in TERMINALS.values() if spec.source is source]
    columns = {
        "Column": [f"`{spec.name}`" for spec in specs],
        DESCRIPTION_HEADERS.get(source, "Meaning"): [spec.description for spec in specs],
    }
    if source is Source.CONTEXTS:
        columns["Needs"] = [spec.requires.value if spec.requires else "" for spec in specs]
    if source is Source.VECTORS:
        measures = {
            definition.template: f"`{name}`" for name, definition in COMPOSITION_DEFINITIONS.items()
        }
        columns["Classic measure"] = [measures.get(spec.name, "") for spec in specs]
    rows = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def render_api_reference() -> str:
    """Return the page for `gpmeasures.__all__` and for the TypedDicts that it unpacks."""
    sections = {"Functions": [], "Classes": [], "Keyword arguments": []}
    keyword_classes = {}
    for name in gpmeasures.__all__:
        member = getattr(gpmeasures, name)
        if inspect.isclass(member):
            sections["Classes"] += render_class(member)
        else:
            sections["Functions"] += [f"### {name}", *render_function(parse_source(member), name)]
        keyword_classes |= {cls.__name__: cls for cls in iter_keyword_classes(member)}
    for _, cls in sorted(keyword_classes.items()):
        sections["Keyword arguments"] += render_class(cls)
    blocks = ["# API reference", API_INTRODUCTION]
    for title, section_blocks in sections.items():
        blocks += [f"## {title}", *section_blocks]
    return "\n\n".join(filter(None, blocks)) + "\n"


def parse_source(member: object) -> ast.FunctionDef | ast.ClassDef:
    # The source keeps type aliases and the names of default constants, unlike `inspect.signature`.
    return ast.parse(inspect.getsource(member)).body[0]


def iter_keyword_classes(member: object) -> Iterator[type]:
    """Yield each TypedDict that `member` unpacks or inherits from, recursively."""
    definition = parse_source(member)
    names = re.findall(r"Unpack\[(\w+)\]", ast.unparse(definition))
    classes = [getattr(sys.modules[member.__module__], name) for name in names]
    for cls in classes + list_keyword_bases(member):
        yield cls
        yield from iter_keyword_classes(cls)


def list_keyword_bases(member: object) -> list[type]:
    return [base for base in getattr(member, "__orig_bases__", ()) if is_typeddict(base)]


def render_function(definition: ast.FunctionDef, name: str) -> list[str]:
    """Return the Markdown blocks of the signature and the docstring."""
    return [render_signature(definition, name), render_docstring(definition)]


def render_signature(definition: ast.FunctionDef, name: str) -> str:
    arguments = definition.args
    parameters = [
        render_parameter(argument, default)
        for argument, default in zip_longest(arguments.args[::-1], arguments.defaults[::-1])
        if argument.arg not in ("self", "cls")
    ][::-1]
    if arguments.vararg:
        parameters.append(f"*{render_parameter(arguments.vararg)}")
    elif arguments.kwonlyargs:
        parameters.append("*")
    parameters += map(render_parameter, arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    if arguments.kwarg:
        parameters.append(f"**{render_parameter(arguments.kwarg)}")
    suffix = "" if definition.name == "__init__" else f" -> {ast.unparse(definition.returns)}"
    signature = f"{name}({', '.join(parameters)}){suffix}"
    if len(signature) > MAX_SIGNATURE_WIDTH:
        lines = "".join(f"    {parameter},\n" for parameter in parameters)
        signature = f"{name}(\n{lines}){suffix}"
    return f"```text\n{signature}\n```"


def render_parameter(argument: ast.arg, default: ast.expr | None = None) -> str:
    return ast.unparse(argument) + (f" = {ast.unparse(default)}" if default else "")


def render_docstring(definition: ast.FunctionDef | ast.ClassDef) -> str:
    """Return the docstring as Markdown, with a list for each section of named entries."""

    def render_section(match: re.Match[str]) -> str:
        body = textwrap.dedent(match[2])
        if match[1] in ("Returns", "Yields"):
            return f"{match[1]}: {body}"
        entries = re.sub(r"\n +", " ", body)
        return f"{match[1]}:\n\n" + re.sub(r"^(\S[^:\n]*):", r"- `\1`:", entries, flags=re.M)

    return DOCSTRING_SECTION.sub(render_section, ast.get_docstring(definition) or "")


def render_class(cls: type) -> list[str]:
    """Return the Markdown blocks of a class: its fields, properties and documented methods."""
    definition = parse_source(cls)
    source_lines = inspect.getsource(cls).splitlines()
    blocks = [f"### {cls.__name__}", render_docstring(definition)]
    if bases := list_keyword_bases(cls):
        links = (f"[{base.__name__}](#{base.__name__.lower()})" for base in bases)
        blocks.append(f"It includes the keys of {', '.join(links)}.")
    attributes, methods = [], []
    for node in definition.body:
        match node:
            case ast.AnnAssign(target=ast.Name(id=name)) if not name.startswith("_"):
                comment = read_field_comment(source_lines[: node.lineno - 1])
                default = node.value if isinstance(node.value, ast.Constant | ast.Tuple) else None
                declaration = render_parameter(ast.arg(name, node.annotation), default)
                attributes.append(f"- `{declaration}` {comment}".rstrip())
            case ast.FunctionDef(name="__init__"):
                blocks += render_function(node, cls.__name__)
            case ast.FunctionDef(name=name) if not name.startswith("_"):
                if isinstance(vars(cls)[name], property | cached_property):
                    summary = " ".join(render_docstring(node).split())
                    attributes.append(f"- `{name}: {ast.unparse(node.returns)}` {summary}".rstrip())
                elif ast.get_docstring(node):
                    methods += render_function(node, f"{cls.__name__}.{name}")
    return [*blocks, "\n".join(attributes), *methods]


def read_field_comment(preceding_lines: list[str]) -> str:
    """Return the text of the `#:` comment that ends `preceding_lines`."""
    comments = takewhile(lambda line: line.startswith("#:"), map(str.strip, preceding_lines[::-1]))
    return " ".join(line.removeprefix("#: ") for line in reversed(list(comments)))


def render_pages() -> dict[Path, str]:
    """Return the up-to-date text of each page that is generated, entirely or in part."""
    pages = {
        DOCS_DIRECTORY / "reference.md": render_command_reference(),
        DOCS_DIRECTORY / "api.md": render_api_reference(),
    }
    for path in DOCS_DIRECTORY.glob("*.md"):
        text, table_count = TERMINAL_TABLE.subn(
            lambda match: f"{match[1]}\n{render_terminal_table(Source[match[2]])}\n{match[3]}",
            path.read_text("utf-8"),
        )
        if table_count:
            pages[path] = text
    return pages


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, "utf-8", newline="\n")
