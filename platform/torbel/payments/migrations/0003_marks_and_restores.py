import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("participants", "0003_terms_and_drafts"),
        ("payments", "0002_append_only"),
    ]

    operations = [
        migrations.CreateModel(
            name="Restored",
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
            ],
        ),
        migrations.RemoveConstraint(
            model_name="transfer",
            name="one_reward",
        ),
        migrations.RemoveField(
            model_name="transfer",
            name="prior",
        ),
        migrations.AddField(
            model_name="payorder",
            name="returns",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="transfer",
            name="reverses",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="transfer",
            name="shown",
            field=models.BooleanField(default=False),
        ),
    ]
