import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("participants", "0002_browsers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="participants.participant",
                    ),
                ),
                ("ask", models.CharField(max_length=255)),
                ("value", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="participant",
            name="paid_as",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
    ]
