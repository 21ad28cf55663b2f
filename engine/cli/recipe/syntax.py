"""Calls in Python and commands in a shell, written so that users' text stays text."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal

Shell = Literal["posix", "powershell"]

_WIDTH = 88  # characters that a page shows of a line without scrolling
_INDENT = "    "
_CONTINUED = {"posix": " \\", "powershell": " `"}
# PowerShell reads a bare word that starts with a digit or a dash as a number or a parameter.
_BARE_IN_POWERSHELL = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*|-o|--[a-z-]+|[1-9][0-9]{0,8}")
# It takes each of the four typographic single quotes for the plain one.
_POWERSHELL_QUOTE = re.compile("['\u2018\u2019\u201a\u201b]")
# Before 7.3 it passed these on wrongly: nothing, a double quote, a space and a last backslash.
_LOST_IN_OLD_POWERSHELL = re.compile(r'\A\Z|"|\s.*\\\Z', re.DOTALL)


def literal(value: Any) -> str:
    """Python for plain data: text, numbers, and dicts, lists and tuples of them."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(literal, value))
        return f"({items})" if isinstance(value, tuple) and len(value) > 1 else f"[{items}]"
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else f"float('{value}')"
    return repr(value)


def call(start: str, arguments: Sequence[str]) -> str:
    """`start(arguments)`, with a line for each argument if one line would be too long."""
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{start}(", *(f"{_INDENT}{argument}," for argument in arguments), ")"])


def command(groups: Sequence[Sequence[str]], shell: Shell) -> str:
    """The words as one command. Its lines break between groups, such as an option and its value."""
    lines: list[str] = []
    for group in groups:
        text = " ".join(_quoted(word, shell) for word in group)
        if not lines:
            lines.append(text)
        elif len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f" {text}"
        else:
            lines.append(_INDENT + text)
    written = f"{_CONTINUED[shell]}\n".join(lines)
    words = [word for group in groups for word in group]
    if shell == "powershell" and any(map(_LOST_IN_OLD_POWERSHELL.search, words)):
        return f"# This needs PowerShell 7.3 or later: earlier ones change its quotes.\n{written}"
    return written


def _quoted(word: str, shell: Shell) -> str:
    if shell == "posix":
        return shlex.quote(word)
    if _BARE_IN_POWERSHELL.fullmatch(word):
        return word
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
