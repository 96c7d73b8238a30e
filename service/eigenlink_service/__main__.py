"""The API under gunicorn: `python -m eigenlink_service BIND PROCESSES`."""

import gc
import logging
import os
import shutil
import sys
import tempfile

from flask import Flask
from gunicorn.app.base import BaseApplication

from eigenlink.logs import configure_logging

METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # where the API's processes share their counts


class Gunicorn(BaseApplication):  # type: ignore[misc]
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
            "on_exit": lambda arbiter: shutil.rmtree(os.environ[METRICS_FOLDER]),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        # Imported only now, as prometheus-client reads its folder's name when it loads.
        from eigenlink_service.app import app_from_environment

        own_log = logging.getLogger("gunicorn.error")
        own_log.handlers, own_log.propagate = [], True  # as JSON, and with no key in it
        app = app_from_environment()
        gc.freeze()  # what is loaded stays shared between the processes, and is never scanned again
        return app


configure_logging()
os.environ[METRICS_FOLDER] = tempfile.mkdtemp(prefix="eigenlink-metrics-")
Gunicorn().run()
