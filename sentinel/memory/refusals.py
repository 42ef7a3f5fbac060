from sentinel.errors import SentinelError


class RefusedMemoriesError(SentinelError):
    """A batch that was refused whole. `causes` is by position, so an import can skip just those."""

    def __init__(self, causes: dict[int, SentinelError]) -> None:
        position = min(causes)
        first = causes[position]
        super().__init__(f"memories[{position}].{first.detail}")
        self.status, self.code, self.causes = first.status, first.code, causes
