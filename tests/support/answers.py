"""Picks hotloop's JSON apart."""

from collections import Counter


def counts(rows, *keys, of="samples"):
    """Sums a column by one key, or by a tuple of several, leaving out what sums to zero."""
    sums = Counter()
    for row in rows:
        sums[row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys)] += row[of]
    return dict(+sums)


def note_codes(answer):
    return {entry["code"] for entry in answer["notes"]}


def note(answer, code):
    """The one note with this code."""
    found = [entry for entry in answer["notes"] if entry["code"] == code]
    assert len(found) == 1, f"expected one {code} note among {answer['notes']}"
    return found[0]
