"""Keeps text in a CSV file from being run by a spreadsheet as a formula."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def escape_formula(text: str) -> str:
    return f"'{text}" if text.lstrip(" '").startswith(FORMULA_STARTS) else text


def unescape_formula(text: str) -> str:
    return text[1:] if escape_formula(text[1:]) == text else text
