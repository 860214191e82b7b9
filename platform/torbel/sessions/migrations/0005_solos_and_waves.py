import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0005_amendments_and_chains"),
        ("participants", "0004_starting_vars"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="appointment",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="earlier",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="later",
                to="participants.participant",
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="treatment",
            field=models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddField(
            model_name="participant",
            name="version",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.CreateModel(
            name="Solo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seat", models.PositiveIntegerField()),
                ("version", models.PositiveIntegerField()),
                ("after", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("playing", "Playing"),
                            ("finished", "Finished"),
                            ("left", "Left"),
                        ],
                        default="playing",
                        max_length=8,
                    ),
                ),
                ("ended", models.FloatField(null=True)),
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="solo",
                        to="live.log",
                    ),
                ),
                (
                    "participant",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="solo",
                        to="participants.participant",
                    ),
                ),
                (
                    "society",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="solos",
                        to="live.society",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "left"), _negated=True),
                        fields=("society", "seat"),
                        name="one_solo",
                    )
                ],
            },
        ),
    ]
