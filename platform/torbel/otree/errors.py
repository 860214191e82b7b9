class BridgeError(Exception):
    """The run cannot start or go on. The message says what to do about it."""


class Unplayable(Exception):
    """An agent cannot play this page. The message follows the page's name and a colon."""


class Crashed(Unplayable):
    def __init__(self, status: int) -> None:
        super().__init__(f"the app crashed (HTTP {status}). oTree's own log says why.")
