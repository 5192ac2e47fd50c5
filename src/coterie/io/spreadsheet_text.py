"""Keep a spreadsheet from running a name as a formula."""

import re

_FORMULA_START = re.compile(r"\s*[=+@-]")
# Handles and signed numbers start like formulas, but can do nothing.
_HARMLESS = re.compile(r"@[\w.@-]*|[-+](?:[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|\.[0-9]+)?")


def guarded(text: str) -> str:
    """Put an apostrophe before a formula, even one that has some already, so it can be undone."""
    return f"'{text}" if _is_formula(text.lstrip("'")) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text.startswith("'") and _is_formula(text.lstrip("'")) else text


def _is_formula(text: str) -> bool:
    return bool(_FORMULA_START.match(text)) and not _HARMLESS.fullmatch(text)
