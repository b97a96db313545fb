from importlib import import_module

from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "webapp.jobs"

    def ready(self) -> None:
        # Importing these registers the system checks, and what a deletion does to running work.
        import_module("webapp.checks")
        import_module("webapp.experiments.scheduling")
