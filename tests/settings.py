"""The real settings, kept away from the developer's own installation."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="sightbench-")
os.environ["SIGHTBENCH_HOME"] = _home.name
for _name in ("DATABASE_URL", "BROKER_URL", "URL"):
    os.environ.pop(f"SIGHTBENCH_{_name}", None)

from webapp.settings import *  # noqa: E402, F403

BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would index the static files
