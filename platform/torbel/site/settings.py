import os
from pathlib import Path
from urllib.parse import urlsplit

from torbel.infra import diagnostics, home, limits
from torbel.site import environment
from torbel.site.environment import database, redis_url

TORBEL_URL = (os.environ.get("TORBEL_URL") or "http://127.0.0.1:8000").rstrip("/")
_public = urlsplit(TORBEL_URL)

# A wheel carries templates and static files inside the package; a checkout, at its top.
_package = Path(__file__).resolve().parents[1]
_assets = _package if (_package / "templates").is_dir() else _package.parents[1]

SECRET_KEY = home.secret_key()
DEBUG = False
ALLOWED_HOSTS = [_public.hostname or "", "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]

_https = _public.scheme == "https"
PROXIES = environment.proxies(_https)
PROBES = ("/healthz", "/readyz", "/metrics")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = [f"^{probe[1:]}$" for probe in PROBES]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXIES else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = environment.hsts_covers_subdomains()
# A participant's address is their credential. With no-referrer, browsers would fail the CSRF check.
SECURE_REFERRER_POLICY = "same-origin"
# Over plain http, as on a lab's own network, browsers refuse this header with an error.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if _https else None

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
JOINS_AN_HOUR = environment.whole_number("TORBEL_JOINS_AN_HOUR", limits.JOINS_AN_HOUR, least=1)
MODEL_ENDPOINTS = environment.model_endpoints()

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "torbel.commands",
    "torbel.web.console",
    "torbel.web.lab",
    "torbel.storage",
    "torbel.funding",
    "torbel.sessions",
    "torbel.payments",
    "torbel.recruiters",
    "torbel.site",
]
MIDDLEWARE = [
    "torbel.web.middleware.content_security_policy",
    "torbel.web.middleware.probes_on_any_host",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "torbel.web.text_validation.refuse_broken_text",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "torbel.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {"default": database()}
REDIS_URL = redis_url()
# For a run of bots or an export. With 0, as many as the work repays.
PROCESSES = environment.whole_number("TORBEL_PROCESSES", 0)
TASK_MODULES = ["torbel.batch.worker", "torbel.play.model_worker", "torbel.recruiters.tasks"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LOGIN_URL = "console:sign_in"
LOGIN_REDIRECT_URL = "console:studies"
LOGOUT_REDIRECT_URL = "console:sign_in"
SETUP_TOKEN = environment.setup_token()
# For the link of an invitation or a reset.
PASSWORD_RESET_TIMEOUT = 3 * 24 * 3600
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

TIME_ZONE = "UTC"
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.FileSystemFinder",
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "torbel.site.game_files.GameFinder",
]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

LOGGING = diagnostics.logging_settings()
CSRF_FAILURE_VIEW = "torbel.web.notices.stale_form"
