"""Puts the workspace ahead of installed packages, so that tests never pass on an installed copy of the project.

PYTHONPATH would also let a workspace replace the standard library, or run a sitecustomize.py of its own in a check.
"""

import os
import sys


def _add_workspace() -> None:
    workspace, dependencies = os.environ.get("WORKSPACE"), os.environ.get("DEPENDENCIES")
    roots = ["src", *os.environ.get("WORKSPACE_IMPORT_ROOTS", "").split()]
    folders = [workspace, *(os.path.join(workspace, root) for root in roots)] if workspace else []
    folders += [os.path.join(dependencies, "python")] if dependencies else []
    installed = (index for index, path in enumerate(sys.path) if path.endswith(("site-packages", "dist-packages")))
    standard = sys.path.index(os.path.dirname(os.__file__))
    first = next((index for index in installed if index > standard), len(sys.path))
    sys.path[first:first] = [folder for folder in folders if os.path.isdir(folder)]


_add_workspace()
