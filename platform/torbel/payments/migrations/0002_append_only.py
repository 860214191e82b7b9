from typing import Any

from django.db import migrations

_WHY = "The ledger is append-only. Add an adjustment."
_TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER ledger_no_{change} BEFORE {change} ON payments_ledgerentry "
        f"BEGIN SELECT RAISE(ABORT, '{_WHY}'); END"
        for change in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_WHY}'; END $$",
        "CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE ON payments_ledgerentry "
        "FOR EACH ROW EXECUTE FUNCTION ledger_refuse()",
    ],
}


def add_triggers(apps: Any, editor: Any) -> None:
    """A migration that makes SQLite rebuild the table must add these again."""
    for statement in _TRIGGERS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("payments", "0001_initial")]
    operations = [migrations.RunPython(add_triggers)]
