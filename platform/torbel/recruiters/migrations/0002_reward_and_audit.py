from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recruiters", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="listing",
            name="audited",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="listing",
            name="reward",
            field=models.DecimalField(decimal_places=4, max_digits=15, null=True),
        ),
    ]
