"""Keep exported text from running as a formula in a spreadsheet, in a way that can be undone.

An apostrophe goes before whatever could start a formula: at the start of a cell, and after the
separators at which a spreadsheet in another locale would split it. The same mark protects white
space at either end, which `import` otherwise trims. Text that looks guarded gets one more.
"""

import re

_FORMULA = "[=+\\-@＝＋－＠]"
_BEFORE = rf"(?:^{{0}}(?='*(?:{_FORMULA}|\s))|(?<=[;\t\r\n]){{0}}(?='*{_FORMULA}))"
_UNGUARDED = re.compile(_BEFORE.format(""))
_GUARDED = re.compile(_BEFORE.format("'"))
_ENDS_IN_SPACE = re.compile(r"\s'*\Z")


def guard(text: str) -> str:
    return _UNGUARDED.sub("'", text) + ("'" if _ENDS_IN_SPACE.search(text) else "")


def unguard(cell: str) -> str:
    if cell.endswith("'") and _ENDS_IN_SPACE.search(cell):
        cell = cell[:-1]
    return _GUARDED.sub("", cell)
