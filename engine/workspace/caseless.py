"""Text as a search compares it."""

import re
import unicodedata

# Capitals drop the Greek accent, and the Turkish İ leaves its dot behind when it is folded.
_MARKS_OF_CASE = re.compile("(?<=[\u03b1-\u03c9\u0308])\u0301|(?<=i)\u0307")
_DOTLESS_I = "\u0131"  # its capital is the ordinary I


def caseless(text: str) -> str:
    """The same for all texts that differ only in case, or in how their letters are composed.

    >>> caseless("STRASSE") == caseless("Straße"), caseless("Öl") == caseless("Ol")
    (True, False)
    """
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKD", text).casefold().replace(_DOTLESS_I, "i")
    return unicodedata.normalize("NFC", _MARKS_OF_CASE.sub("", folded))
