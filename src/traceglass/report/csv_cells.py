"""How text becomes a CSV cell, in Python for a few rows and in SQL for many."""

import re

# A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
_FORMULA = r"^[=+\-@\t\r]"
_NEEDS_QUOTES = r'^$|[",;\t\r\n]'


def csv_cell(text: str) -> str:
    guarded = f"'{text}" if re.search(_FORMULA, text) else text
    return '"' + guarded.replace('"', '""') + '"' if re.search(_NEEDS_QUOTES, text) else guarded


def csv_cell_sql(text: str) -> str:
    guarded = rf"regexp_replace({text}, '{_FORMULA}', '''\0')"
    quoted = f"""'"' || replace({guarded}, '"', '""') || '"'"""
    return f"IF(regexp_matches({text}, '{_NEEDS_QUOTES}'), {quoted}, {guarded})"
