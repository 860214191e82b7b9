from typing import Any

from django.db import migrations, models

_WHY = "The ledger is append-only. Add an adjustment."
_PERMITTED = "EXISTS (SELECT 1 FROM payments_deletable WHERE participant = OLD.participant_id)"
_TRIGGERS = {
    "sqlite": [
        "DROP TRIGGER ledger_no_delete",
        "CREATE TRIGGER ledger_no_delete BEFORE DELETE ON payments_ledgerentry "
        f"WHEN NOT {_PERMITTED} BEGIN SELECT RAISE(ABORT, '{_WHY}'); END",
    ],
    "postgresql": [
        "DROP TRIGGER ledger_no_delete ON payments_ledgerentry",
        "CREATE FUNCTION ledger_refuse_delete() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN IF {_PERMITTED} THEN RETURN OLD; END IF; RAISE EXCEPTION '{_WHY}'; END $$",
        "CREATE TRIGGER ledger_no_delete BEFORE DELETE ON payments_ledgerentry "
        "FOR EACH ROW EXECUTE FUNCTION ledger_refuse_delete()",
    ],
}


def allow_deleting_tests(apps: Any, editor: Any) -> None:
    """SQLite cannot rebuild a table that a trigger reads, so this reads one that never changes."""
    for statement in _TRIGGERS[editor.connection.vendor]:
        editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("payments", "0004_shown_and_erasable")]
    operations = [
        migrations.CreateModel(
            name="Deletable",
            fields=[("participant", models.BigIntegerField(primary_key=True, serialize=False))],
        ),
        migrations.RunPython(allow_deleting_tests),
    ]
