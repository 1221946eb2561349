"""Failures that the user can put right."""


class SightloreError(Exception):
    """Its message is a sentence that names the cause and the way out."""


class UnreadableImage(SightloreError):
    def __init__(self, file: object, reason: str) -> None:
        super().__init__(f"Cannot read {file}: {reason}.")
        self.reason = reason
