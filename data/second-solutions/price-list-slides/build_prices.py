import csv
from pathlib import Path

from pptx import Presentation
from pptx.util import Inches

HEADERS = ["Code", "Product", "Price"]
PER_SLIDE = 8


def add_table_slide(deck, title, products):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    rows = [HEADERS, *([p["code"], p["product"], f"£{int(p['pence']) / 100:.2f}"] for p in products)]
    frame = slide.shapes.add_table(len(rows), 3, Inches(0.5), Inches(1.6), Inches(9), Inches(0.55 * len(rows)))
    for row, texts in zip(frame.table.rows, rows):
        for cell, text in zip(row.cells, texts):
            cell.text = text


def add_category(deck, category, products):
    products = sorted(products, key=lambda p: p["product"].casefold())
    pages = [products[start : start + PER_SLIDE] for start in range(0, len(products), PER_SLIDE)]
    for number, page in enumerate(pages, 1):
        title = category if len(pages) == 1 else f"{category} ({number}/{len(pages)})"
        add_table_slide(deck, title, page)


with open("products.csv", newline="", encoding="utf-8") as file:
    products = list(csv.DictReader(file))
deck = Presentation()
for category in sorted(dict.fromkeys(p["category"] for p in products), key=str.casefold):
    add_category(deck, category, [p for p in products if p["category"] == category])

terms = deck.slides.add_slide(deck.slide_layouts[1])
terms.shapes.title.text = "Terms"
terms.placeholders[1].text = Path("terms.txt").read_text(encoding="utf-8").strip()
deck.save("prices.pptx")
