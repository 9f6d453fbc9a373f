import csv
import json
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from string import Template

from docx import Document


def money(amount):
    return f"£{amount.quantize(Decimal('0.01'), ROUND_HALF_UP):,}"


def long_date(day):
    return f"{day.day} {day:%B %Y}"


settings = json.loads(Path("settings.json").read_text(encoding="utf-8"))
factor = 1 + Decimal(str(settings["increase_percent"])) / 100
wording = Path("letter.txt").read_text(encoding="utf-8").strip().split("\n\n")
with open("leases.csv", newline="", encoding="utf-8") as file:
    leases = [r for r in csv.DictReader(file) if r["status"] == "active"]
due = [r for r in leases if r["end_date"].startswith(settings["month"])]

document = Document()
for number, lease in enumerate(sorted(due, key=lambda r: r["unit"])):
    end = date.fromisoformat(lease["end_date"])
    fields = {
        "business": lease["business"],
        "unit": lease["unit"],
        "end_date": long_date(end),
        "reply_by": long_date(end - timedelta(days=21)),
        "new_rent": money(Decimal(lease["rent"]) * factor),
        "deposit": money(Decimal(lease["deposit"])),
    }
    paragraphs = [document.add_paragraph(Template(text).safe_substitute(fields)) for text in wording]
    paragraphs[0].paragraph_format.page_break_before = number > 0
document.save("letters.docx")
