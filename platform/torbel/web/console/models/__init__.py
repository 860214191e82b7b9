from torbel.web.console.models import accounts, edits, jobs, sessions, studies

__all__ = ["accounts", "edits", "jobs", "sessions", "studies"]
