"""Merge leases.csv into letter.txt and save letters.docx."""
import csv
import json
import re
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from string import Template

from docx import Document


def money(amount):
    return f"£{amount.quantize(Decimal('0.01'), ROUND_HALF_UP):,}"


def long_date(day):
    return f"{day.day} {day:%B %Y}"


def fields(lease, increase):
    end = date.fromisoformat(lease["end_date"])
    return {
        "business": lease["business"],
        "unit": lease["unit"],
        "end_date": long_date(end),
        "reply_by": long_date(end - timedelta(days=21)),
        "new_rent": money(Decimal(lease["rent"]) * (100 + increase) / 100),
        "deposit": money(Decimal(lease["deposit"])),
    }


def main():
    settings = json.loads(Path("settings.json").read_text(encoding="utf-8-sig"), parse_float=Decimal)
    blocks = re.split(r"\n\s*\n", Path("letter.txt").read_text(encoding="utf-8-sig").strip())
    wording = [Template(" ".join(line.strip() for line in block.splitlines())) for block in blocks]
    with open("leases.csv", newline="", encoding="utf-8-sig") as file:
        due = [
            lease
            for lease in csv.DictReader(file)
            if lease["status"] == "active" and lease["end_date"][:7] == settings["month"]
        ]
    document = Document()
    for number, lease in enumerate(sorted(due, key=lambda lease: lease["unit"])):
        values = fields(lease, Decimal(settings["increase_percent"]))
        paragraphs = [document.add_paragraph(template.substitute(values)) for template in wording]
        if number:
            paragraphs[0].paragraph_format.page_break_before = True
    document.save("letters.docx")


if __name__ == "__main__":
    main()
