"""Small git repositories for tests."""

import subprocess

from tests.tasks.folders import write_files


def git(repo, *arguments):
    command = ["git", "-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(repo, message, files):
    """Commit these files, making the repository if need be, and give the commit's id. None removes a file."""
    _stage(repo, files)
    git(repo, "commit", "-m", message)
    return git(repo, "rev-parse", "HEAD").strip()


def patch_of(repo, files):
    """The patch that would write these files. The repository is left as it was."""
    _stage(repo, files)
    patch = git(repo, "diff", "--cached")
    git(repo, "reset", "--hard")
    return patch


def _stage(repo, files):
    write_files(repo, {name: text for name, text in files.items() if text is not None})
    for name in (name for name, text in files.items() if text is None):
        (repo / name).unlink()
    if not (repo / ".git").exists():
        git(repo, "init")
    git(repo, "add", "--all")
