"""Build report.docx, the open findings of findings.csv."""
import csv
import re
from collections import Counter

from docx.shared import Mm

from house_style import add_field, new_document, repeat_row

SEVERITIES = ["High", "Medium", "Low"]
COLUMNS = {"Ref": Mm(20), "Severity": Mm(25), "Area": Mm(48), "Finding": Mm(140)}


def order(finding):
    return SEVERITIES.index(finding["severity"]), int(re.search(r"\d+", finding["ref"])[0])


def main():
    with open("findings.csv", newline="", encoding="utf-8-sig") as file:
        findings = sorted((line for line in csv.DictReader(file) if line["status"] == "open"), key=order)

    document = new_document("Site inspection report", landscape=True)
    section = document.sections[0]
    # new_document sets the orientation flag but leaves the page upright.
    section.page_width, section.page_height = Mm(297), Mm(210)
    footer = section.footer.paragraphs[0]
    footer.add_run("Page ")
    add_field(footer, "PAGE")

    counts = Counter(finding["severity"] for finding in findings)
    breakdown = ", ".join(f"{counts[severity]} {severity}" for severity in SEVERITIES)
    document.add_paragraph(f"{len(findings)} open findings: {breakdown}")

    table = document.add_table(1, len(COLUMNS), style="Table Grid")
    table.autofit = False
    for column, cell, (name, width) in zip(table.columns, table.rows[0].cells, COLUMNS.items()):
        column.width = cell.width = width
        cell.paragraphs[0].add_run(name).bold = True
    repeat_row(table.rows[0])
    for finding in findings:
        for cell, name in zip(table.add_row().cells, COLUMNS):
            cell.text = finding[name.lower()]
    document.save("report.docx")


if __name__ == "__main__":
    main()
