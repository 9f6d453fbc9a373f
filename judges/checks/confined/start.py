"""The script that starts the driver. It lies beside the package, and any version of Python can read it."""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 6):  # noqa: UP036
        sys.exit("the task's Python is older than 3.6; use the `junit` or `process` evaluator")
    loaded_at_start = set(sys.modules)
    Driver = __import__("check_driver.driver").driver.Driver
    del sys.path[0]
    # PYTHONPATH was held back, so that the workspace's sitecustomize.py did not run.
    if os.environ["HELD_PATH"]:
        os.environ["PYTHONPATH"] = os.environ["HELD_PATH"]
    Driver(loaded_at_start).run_all()
