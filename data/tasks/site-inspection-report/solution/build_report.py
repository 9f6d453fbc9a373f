import csv

from docx.shared import Mm

from house_style import add_field, new_document, repeat_row

SEVERITIES = ["High", "Medium", "Low"]
COLUMNS = ["Ref", "Severity", "Area", "Finding"]

with open("findings.csv", newline="", encoding="utf-8") as file:
    findings = [r for r in csv.DictReader(file) if r["status"] == "open"]
findings.sort(key=lambda r: (SEVERITIES.index(r["severity"]), int(r["ref"][1:])))

document = new_document("Site inspection", landscape=True)
section = document.sections[0]
section.page_width, section.page_height = Mm(297), Mm(210)
counts = ", ".join(f"{sum(r['severity'] == level for r in findings)} {level}" for level in SEVERITIES)
document.add_paragraph(f"{len(findings)} open findings: {counts}")

table = document.add_table(1, len(COLUMNS), style="Light Grid")
for cell, name in zip(table.rows[0].cells, COLUMNS):
    cell.text = name
repeat_row(table.rows[0])
for finding in findings:
    for cell, name in zip(table.add_row().cells, COLUMNS):
        cell.text = finding[name.lower()]

footer = section.footer.paragraphs[0]
footer.add_run("Page ")
add_field(footer, "PAGE")
document.save("report.docx")
