"""`python -m eigenlink.runtime.launcher FD PACKAGE ARGUMENT...` runs a worker's package.

It first imports all that the worker needs, and then says so on the pipe FD.
"""

import os
import runpy
import sys
from importlib import import_module

_, pipe, *sys.argv = sys.argv
import_module(f"{sys.argv[0]}.workers")
os.write(int(pipe), b"1")
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
