"""A reporter that keeps its notes, and can interrupt a run."""

from sightlore import Reporter


class Notes(Reporter):
    def __init__(self, stop_at=None):
        super().__init__(quiet=True)
        self.notes, self.checks, self.stop_at = [], 0, stop_at

    def note(self, message):
        self.notes.append(message)

    def check(self):
        self.checks += 1
        if self.checks == self.stop_at:
            raise KeyboardInterrupt
