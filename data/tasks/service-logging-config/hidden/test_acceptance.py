import os
import re
import subprocess
import sys

CONFIGURE = "import logging, logsetup; logsetup.configure()\n"
IMPORT = "from booking import payments, reminders, rooms\n"
WORK = """
rooms.reserve(12); payments.charge("B7", 900); payments.refund("B7", 400); reminders.send("B7")
logging.getLogger("vendor.http").error("vendor down")
"""
SERVICE = ["reserved room 12", "refund requested", "reminder sent for B7"]
AUDIT = ["charged B7 900", "refunded B7 400"]
CONSOLE = ["refund requested", "vendor down"]
ROTATION = """
handlers = [h for each in [logging.root, *logging.root.manager.loggerDict.values()] for h in getattr(each, "handlers", [])]
print({(h.maxBytes, h.backupCount) for h in handlers if getattr(h, "baseFilename", "").endswith("service.log")})
"""


def play(folder, script=CONFIGURE + IMPORT + WORK):
    environment = {**os.environ, "PYTHONPATH": os.getcwd()}
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {"out": done.stdout, "err": done.stderr} | {path.name: path.read_text() for path in folder.glob("*.log")}


def messages(text):
    return re.findall("|".join([*SERVICE, *AUDIT, *CONSOLE, "looking up room"]), text)


def service(seen):
    return [message for message in messages(seen["service.log"]) if message != "vendor down"]


def test_console(tmp_path):
    assert messages(play(tmp_path)["err"]) == CONSOLE


def test_file(tmp_path):
    seen = play(tmp_path, CONFIGURE + IMPORT + WORK + ROTATION)
    assert service(seen) == SERVICE
    assert "{(1000000, 5)}" in seen["out"]


def test_audit(tmp_path):
    seen = play(tmp_path)
    assert messages(seen.pop("audit.log")) == AUDIT
    assert not set(AUDIT) & set(messages("".join(seen.values())))


def test_timing(tmp_path):
    seen = play(tmp_path, IMPORT + CONFIGURE + WORK)
    assert (messages(seen["err"]), service(seen), messages(seen["audit.log"])) == (CONSOLE, SERVICE, AUDIT)


def test_format(tmp_path):
    seen = play(tmp_path)
    assert re.search(r"(?m)^\d{4}-\S+ \S+ INFO booking.rooms reserved room 12$", seen["service.log"])
    assert re.search(r"(?m)^\d{4}-\S+ \S+ INFO booking.audit charged B7 900$", seen["audit.log"])
