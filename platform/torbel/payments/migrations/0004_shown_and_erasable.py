from typing import Any

from django.db import migrations

_WHY = "The ledger is append-only. Add an adjustment."
_FIXED = ("id", "participant_id", "kind", "amount", "currency", "wording", "author", "created")
_NOT_AN_ERASURE = " OR ".join(
    [*(f"NEW.{column} <> OLD.{column}" for column in _FIXED), "NEW.reason NOT LIKE '%[erased]%'"]
)
_TRIGGERS = {
    "sqlite": [
        "DROP TRIGGER ledger_no_update",
        "CREATE TRIGGER ledger_no_update BEFORE UPDATE ON payments_ledgerentry "
        f"WHEN {_NOT_AN_ERASURE} BEGIN SELECT RAISE(ABORT, '{_WHY}'); END",
    ],
    "postgresql": [
        "DROP TRIGGER ledger_append_only ON payments_ledgerentry",
        "CREATE TRIGGER ledger_no_delete BEFORE DELETE ON payments_ledgerentry "
        "FOR EACH ROW EXECUTE FUNCTION ledger_refuse()",
        "CREATE TRIGGER ledger_no_update BEFORE UPDATE ON payments_ledgerentry "
        f"FOR EACH ROW WHEN ({_NOT_AN_ERASURE}) EXECUTE FUNCTION ledger_refuse()",
    ],
}


def allow_erasure(apps: Any, editor: Any) -> None:
    """A migration that makes SQLite rebuild the table must add its triggers again."""
    for statement in _TRIGGERS[editor.connection.vendor]:
        editor.execute(statement, None)


def tell_marks_apart(apps: Any, editor: Any) -> None:
    paid = apps.get_model("payments", "Transfer").objects.filter(state="paid")
    paid.filter(settled_by__in=["Prolific", "MTurk"]).update(shown=True)


class Migration(migrations.Migration):
    dependencies = [("payments", "0003_marks_and_restores")]
    operations = [migrations.RunPython(allow_erasure), migrations.RunPython(tell_marks_apart)]
