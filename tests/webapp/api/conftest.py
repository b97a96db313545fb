from tests.webapp.models import classify_worker, model, model_file  # noqa: F401
