from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.db import models

MOST_DOLLARS = Decimal(10**10 - 1)


class _Dollars(models.DecimalField):
    """SQLite stores a number that is too large for its column, and Django then fails on every
    query that reads that row with others. So it is read as the largest that fits."""

    def select_format(self, compiler: Any, sql: str, params: Any) -> tuple[str, Any]:
        if compiler.connection.vendor == "sqlite":
            return f"MAX(MIN({sql}, {MOST_DOLLARS}), -{MOST_DOLLARS})", params
        return sql, params

    def deconstruct(self) -> Any:
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.DecimalField", args, options


if TYPE_CHECKING:  # The stubs see `null=True` only on Django's own class.
    Dollars = models.DecimalField
else:
    Dollars = _Dollars
