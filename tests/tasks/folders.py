"""Small task folders for tests."""

import tomli_w


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((tomli_w.dumps(content) if isinstance(content, dict) else content).encode())
    return folder


def write_task(folder, checks, files=(), **keys):
    """`checks` maps each criterion's id to its check."""
    criteria = [{"id": name, "text": f"It does {name}.", "check": check} for name, check in checks.items()]
    return write_files(folder, {"task.toml": {"goal": "Mend it.", "criteria": criteria} | keys} | dict(files))
