"""The API under gunicorn: `python -m eigenlink_service BIND PROCESSES`."""

import gc
import logging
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
            "worker_class": "eigenlink_service.server.worker.BufferingWorker",
            "timeout": 120,  # a process that one request holds for so long is replaced
            "graceful_timeout": 3,
            "preload_app": True,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        own_log = logging.getLogger("gunicorn.error")
        own_log.handlers, own_log.propagate = [], True  # as JSON, and with no key in it
        app = app_from_environment()
        gc.freeze()  # what is loaded stays shared between the processes, and is never scanned again
        return app


configure_logging()
Server().run()
