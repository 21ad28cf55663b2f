"""People's names, as a shared server knows them."""

EVERYONE = "everyone"  # in a list of people: all who get as far as that list


def normalised(name: str) -> str:
    """In lower case, but for signs that would become another's letter, as the kelvin sign a k."""
    return "".join(c.lower() if c.lower().upper() == c else c for c in name.strip())
