import unicodedata


def normalise(text: str) -> str:
    """NFKC, case folded, white space collapsed. Stored hashes depend on exactly this."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
