class TorbelError(Exception):
    """Something that the researcher can put right. The message says what."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class RunError(TorbelError):
    """A run is unfinished, or its models did not play as named."""

    def __init__(self, problem: str, session: str) -> None:
        super().__init__(problem, session)
        self.problem, self.session = problem, session

    def __str__(self) -> str:
        return f"{self.problem}\nWhat there is so far: torbel.load({self.session!r})"
