import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0004_job_written"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="added",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="session",
            name="closes",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="version",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.AddField(
            model_name="society",
            name="chain",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="society",
            name="follows",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="followers",
                to="live.society",
            ),
        ),
        migrations.AddField(
            model_name="society",
            name="generation",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.AddField(
            model_name="society",
            name="rereading",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="society",
            name="version",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.AlterField(
            model_name="intervention",
            name="action",
            field=models.CharField(
                choices=[
                    ("start", "Start"),
                    ("pause", "Pause"),
                    ("resume", "Resume"),
                    ("end", "End"),
                    ("extend", "Extend"),
                    ("advance", "Advance"),
                    ("extra_time", "Extra Time"),
                    ("remove", "Remove"),
                    ("message", "Message"),
                    ("move", "Move"),
                    ("no_show", "No Show"),
                    ("clear_seat", "Clear Seat"),
                    ("erase", "Erase"),
                    ("edit", "Edit"),
                    ("add_societies", "Add Societies"),
                    ("add_places", "Add Places"),
                    ("amend", "Amend"),
                    ("settle", "Settle"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("design", models.TextField()),
                ("changes", models.JSONField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="amendments",
                        to="live.session",
                    ),
                ),
            ],
            options={
                "ordering": ["version"],
                "constraints": [
                    models.UniqueConstraint(fields=("session", "version"), name="one_version")
                ],
            },
        ),
    ]
