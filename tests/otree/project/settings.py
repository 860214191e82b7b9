"""An oTree project for the bridge's tests. It runs only in oTree's own virtualenv."""

SECRET_KEY = "only-for-loopback"
ADMIN_USERNAME = "nobody"
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "GBP"
PARTICIPANT_FIELDS = ["torbel_agent", "torbel_defaults"]
ROOMS = [{"name": "lab", "display_name": "Lab"}]
SESSION_CONFIG_DEFAULTS = {
    "participation_fee": 0,
    "real_world_currency_per_point": 1,
    "num_demo_participants": 2,
    "page": "",
    "brief": False,
}
SESSION_CONFIGS = [
    {"name": "all", "app_sequence": ["goods", "trust", "survey"]},
    *(
        {"name": app, "app_sequence": [app]}
        for app in ("goods", "trust", "awkward", "auction", "consent")
    ),
    {"name": "briefed", "app_sequence": ["awkward", "survey"], "page": "Listen", "brief": True},
]
