"""Keep the user's text from being obeyed by a terminal."""

import unicodedata

_BIDIRECTIONAL_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def _is_control(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs")
        or unicodedata.bidirectional(character) in _BIDIRECTIONAL_CONTROLS
    )


def printable(text: object) -> str:
    """The text, with control characters spelled out."""
    return "".join(ascii(character)[1:-1] if _is_control(character) else character for character in str(text))
