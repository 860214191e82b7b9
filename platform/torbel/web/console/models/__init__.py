from torbel.web.console.models import accounts, jobs, sessions, studies

__all__ = ["accounts", "jobs", "sessions", "studies"]
