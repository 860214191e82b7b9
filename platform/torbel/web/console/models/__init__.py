from torbel.web.console.models import accounts, sessions, studies

__all__ = ["accounts", "sessions", "studies"]
