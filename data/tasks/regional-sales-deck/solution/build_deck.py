import csv
from collections import defaultdict

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

revenue = defaultdict(lambda: defaultdict(int))
with open("sales.csv", newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file):
        revenue[row["region"]][row["month"]] += int(row["revenue"])
months = sorted({month for by_month in revenue.values() for month in by_month})
totals = {region: sum(by_month.values()) for region, by_month in revenue.items()}
top = 1.1 * max(value for by_month in revenue.values() for value in by_month.values())

deck = Presentation()
opening = deck.slides.add_slide(deck.slide_layouts[0])
opening.shapes.title.text = "Sales review"
opening.placeholders[1].text = f"{months[0]} to {months[-1]}"
for region in sorted(totals, key=totals.get, reverse=True):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = f"{region}: £{totals[region]:,}"
    data = CategoryChartData()
    data.categories = months
    data.add_series("Revenue", [revenue[region][month] for month in months])
    box = Inches(0.5), Inches(1.6), Inches(9), Inches(5.4)
    chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data).chart
    chart.has_legend = False
    chart.value_axis.minimum_scale = 0
    chart.value_axis.maximum_scale = top
deck.save("sales.pptx")
