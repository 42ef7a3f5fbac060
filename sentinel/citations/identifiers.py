from sentinel.text.identifiers import IDENTIFIER

__all__ = ["IDENTIFIER"]
