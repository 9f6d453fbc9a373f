import subprocess

import pytest


@pytest.fixture
def project(tmp_path):
    """A repository with one uncommitted change and one ignored file."""
    folder = tmp_path / "my project"
    (folder / "notes").mkdir(parents=True)
    for name, text in {"answer.txt": "0\n", ".gitignore": ".env\n", "notes/a.txt": "a\n", "notes/b.txt": "b\n"}.items():
        (folder / name).write_text(text)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    (folder / "answer.txt").write_text("41\n")
    (folder / ".env").write_text("marker-of-a-key")
    return folder
