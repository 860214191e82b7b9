from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0005_amendments_and_chains"),
    ]

    operations = [
        migrations.CreateModel(
            name="PolicyFile",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
            ],
        ),
    ]
