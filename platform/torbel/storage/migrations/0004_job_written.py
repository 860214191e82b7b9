from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0003_reservations_and_other_models"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="written",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
    ]
