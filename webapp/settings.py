"""Django's settings. An installation changes them through `SIGHTBENCH_*` variables alone."""

import os
import secrets
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from filelock import FileLock

from classification.files import home, written

PACKAGE = Path(__file__).parent
HOME = home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)


def option(name: str, default: str = "") -> str:
    return os.environ.get(f"SIGHTBENCH_{name}") or default


def _secret_key(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with written(path) as temporary:
                temporary.touch(mode=0o600)
                temporary.write_text(secrets.token_urlsafe(50))
    return path.read_text()


# Where it runs

SECRET_KEY = _secret_key(HOME / "secret-key")
DEBUG = option("DEBUG") == "1"
PUBLIC_URL = option("URL").rstrip("/")  # what users type, if a proxy stands in front
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *option("HOSTS").replace(",", " ").split()]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
TRUSTED_PROXY = option("PROXY", "127.0.0.1") if PUBLIC_URL else None

if option("DATABASE_URL"):
    DATABASES = {
        "default": dj_database_url.parse(
            option("DATABASE_URL"), conn_max_age=600, conn_health_checks=True
        )
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(HOME / "sightbench.sqlite3"),
            "CONN_MAX_AGE": 600,
            "OPTIONS": {
                # Without IMMEDIATE, a transaction that reads and then writes fails as "locked".
                "transaction_mode": "IMMEDIATE",
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
                "timeout": 60,
            },
        }
    }
BROKER_URL = option("BROKER_URL")  # empty: the embedded broker
IMPORT_ROOTS = [root for root in option("IMPORT_ROOTS").split(os.pathsep) if root]  # for admins

# Jobs; times are in seconds

WORKER_TIMEOUT = float(option("WORKER_TIMEOUT", "20"))  # of silence, and a worker counts as gone
CANCEL_GRACE = float(option("CANCEL_GRACE", "5"))  # after which a cancelled job's process is killed
JOB_TRIES = 3
MAX_REQUEST_BYTES = int(float(option("MAX_REQUEST_GB", "50")) * 1e9)

# Classifying

WARM_LIMIT = int(float(option("WARM_GB", "2")) * 1e9)  # bytes of models that a worker keeps loaded
PREDICTION_DAYS = float(option("PREDICTION_DAYS", "30"))
PREDICTIONS_KEPT = int(option("PREDICTIONS_KEPT", "5000"))

# The site

INSTALLED_APPS = [
    "webapp.accounts",
    "webapp.jobs",
    "webapp.datasets",
    "webapp.experiments",
    "webapp.classifiers",
    "webapp.api",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "ninja",  # so that its documentation page takes no script from a CDN
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "webapp.ui",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "webapp.ui.FormRenderer"
NINJA_PAGINATION_MAX_LIMIT = 1000
USE_I18N = False
TIME_ZONE = option("TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True  # served from the installed packages: nothing to collect

# Signing in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # a colleague's typing locks nobody else out
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {
        "not_health": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: not record.getMessage().endswith(": /health"),
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["not_health"]},
        "waitress.queue": {"level": "ERROR"},
    },
}
