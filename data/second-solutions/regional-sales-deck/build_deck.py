"""Build sales.pptx from sales.csv."""
import csv
from collections import Counter, defaultdict

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches


def axis_top(largest):
    step = 10 ** (len(str(largest)) - 1)
    return (largest // step + 1) * step


def main():
    sales = defaultdict(Counter)
    with open("sales.csv", newline="", encoding="utf-8-sig") as file:
        for line in csv.DictReader(file):
            sales[line["region"]][line["month"]] += int(line["revenue"])
    months = sorted({month for figures in sales.values() for month in figures})
    top = axis_top(max((max(figures.values()) for figures in sales.values()), default=0))

    deck = Presentation()
    opening = deck.slides.add_slide(deck.slide_layouts[0])
    opening.shapes.title.text = "Sales review"
    subtitle = opening.placeholders[1]._element
    subtitle.getparent().remove(subtitle)

    for region in sorted(sales, key=lambda name: (-sales[name].total(), name)):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = f"{region}: £{sales[region].total():,}"
        data = CategoryChartData(number_format='"£"#,##0')
        data.categories = months
        data.add_series("Revenue", [sales[region][month] for month in months])
        box = Inches(0.5), Inches(1.6), Inches(9), Inches(5.4)
        chart = slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data).chart
        chart.has_legend = False
        chart.value_axis.minimum_scale = 0
        chart.value_axis.maximum_scale = top
    deck.save("sales.pptx")


if __name__ == "__main__":
    main()
