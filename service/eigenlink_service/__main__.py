"""The API under gunicorn: `python -m eigenlink_service BIND PROCESSES`."""

import gc
import sys

from flask import Flask
from gunicorn.app.base import BaseApplication

from eigenlink.logs import configure_logging
from eigenlink_service.app import app_from_environment


class Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        bind, processes = sys.argv[1:]
        options = {
            "bind": bind,
            "workers": int(processes),
            # Sync workers have no keep-alive. One thread is the fastest, and what a `Site` expects.
            "worker_class": "gthread",
            "threads": 1,
            "keepalive": 75,  # longer than proxies keep an idle connection
            "graceful_timeout": 3,
            "limit_request_line": 8190,
            "preload_app": True,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = app_from_environment()
        gc.freeze()  # what is loaded stays shared between the processes, and is never scanned again
        return app


configure_logging()
Server().run()
