"""How bad input is refused."""

import difflib
from collections.abc import Iterable

_CHOICES_LISTED = 8


class InputError(Exception):
    """Refused input. Its text is the whole message to the user: file, feature or key, and cause."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message: the nearest choice, or a few choices when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if not by_folded:
        return ""
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f' Did you mean "{by_folded[nearest[0]]}"?'
    listed = ", ".join(f'"{choice}"' for choice in list(by_folded.values())[:_CHOICES_LISTED])
    unlisted = len(by_folded) - _CHOICES_LISTED
    return f" The choices are {listed}" + (f" and {unlisted} more." if unlisted > 0 else ".")
