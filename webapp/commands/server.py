"""`sightbench serve`, `worker` and `manage`."""

from argparse import Namespace

from webapp.serve import manage, serve, work


def run(options: Namespace) -> None:
    match options.command:
        case "serve":
            serve(options.host, options.port, options.device, workers=not options.no_workers)
        case "worker":
            work(options.queue, options.device)
        case "manage":
            manage(options.arguments)
