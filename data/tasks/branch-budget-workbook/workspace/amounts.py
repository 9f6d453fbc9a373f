import re


def parse_amount(text):
    return float(re.sub(r"[^\d.]", "", text))


def parse_entry(text):
    value = parse_amount(text)
    return -value if text.strip().startswith("(") else value
