import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from torbel_agents.names import is_same_model


def mark_other_models(apps: Any, _: object) -> None:
    calls = apps.get_model("live", "ModelCall").objects
    others = []
    for id, stored in calls.values_list("pk", "call").iterator(200):
        call = json.loads(stored)
        if not is_same_model(call["model"], served_by := call.get("model_version", "")):
            others.append(calls.model(pk=id, served_by=served_by[:255]))
    calls.bulk_update(others, ["served_by"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0002_forks_and_workers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Reservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("dollars", models.DecimalField(decimal_places=8, max_digits=18)),
                ("leased_until", models.FloatField()),
            ],
        ),
        migrations.AddField(
            model_name="modelcall",
            name="served_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=255),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(
                condition=models.Q(("served_by", ""), _negated=True),
                fields=["session"],
                name="other_model",
            ),
        ),
        migrations.AddField(
            model_name="reservation",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reservations",
                to="live.session",
            ),
        ),
        migrations.RunPython(mark_other_models, migrations.RunPython.noop),
    ]
