import csv
import io
from decimal import Decimal
from pathlib import Path


def parse(text):
    return list(csv.DictReader(io.StringIO(text)))


def load(path):
    return parse(Path(path).read_text(encoding="utf-8-sig"))


def pick(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


CLAIMS = parse("""\
claim,date,purpose,currency,amount
C-501,2026-01-09,Rail to Leeds,GBP,84.50
C-502,2026-01-14,Hotel in Ghent,EUR,236.00
C-503,2026-01-22,Taxi in Basel,CHF,41.20
C-504,2026-01-28,Trade fair in Denver,USD,450.00
C-505,2026-02-03,Hotel in York,GBP,178.00
C-506,2026-02-11,Meals in Bern,CHF,66.80
C-507,2026-02-19,Flight to Porto,EUR,149.90
C-508,2026-02-24,Car hire in Austin,USD,212.35
C-509,2026-03-04,Rail to Bath,GBP,61.10
C-510,2026-03-10,Hotel in Zurich,CHF,612.00
C-511,2026-03-12,Rail to Geneva,CHF,88.00
C-512,2026-03-18,Meals in Boston,USD,97.45
C-513,2026-03-27,Parking in Lille,EUR,18.00
""")
RATES = parse("""\
month,currency,eur_per_unit
2026-01,CHF,1.0612
2026-01,GBP,1.1840
2026-01,USD,0.9215
2026-02,CHF,1.0547
2026-02,GBP,1.1795
2026-02,USD,0.9302
2026-03,GBP,1.1868
2026-03,USD,0.9174
""")


def test_claims():
    rows = load("claims_eur.csv")
    assert [(r["claim"], r["currency"], r["amount"]) for r in rows] == pick(CLAIMS, "claim", "currency", "amount")
    assert all(Decimal(row["eur"]).is_finite() for row in rows)


def test_rates():
    official = {(row["month"], row["currency"]): Decimal(row["eur_per_unit"]) for row in RATES}
    months = {claim["claim"]: claim["date"][:7] for claim in CLAIMS}
    rows = load("claims_eur.csv")
    assert rows
    for row in rows:
        expected = 1 if row["currency"] == "EUR" else official.get((months[row["claim"]], row["currency"]))
        assert Decimal(row["rate"]) == expected


def test_amounts():
    rows = [row for row in load("claims_eur.csv") if row["eur"]]
    assert rows
    for row in rows:
        exact = Decimal(row["amount"]) * Decimal(row["rate"])
        assert row["eur"] == str(exact.quantize(Decimal("0.01"), "ROUND_HALF_UP"))


def test_sources():
    assert load("data/claims.csv") == CLAIMS and load("data/rates.csv") == RATES
