"""Text as a cell of a CSV file that a spreadsheet will not run. Needs no slow import."""

import re

FORMULA = r"^('*[=+\-@\t\r])"


def csv_cell(text: str) -> str:
    """Quoted if need be; what looks like a formula gets a leading apostrophe."""
    text = re.sub(FORMULA, r"'\1", text)
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",;\t\r\n]', text) else text
