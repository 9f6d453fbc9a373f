import importlib
import sys

AMOUNTS = {0: "$0.00", 7: "$0.07", -7: "-$0.07", -1250: "-$12.50", -300: "-$3.00", 123456789: "$1,234,567.89"}


def test_helper():
    from money import format_money

    assert {cents: format_money(cents) for cents in AMOUNTS} == AMOUNTS


def test_callers():
    for name, arguments in {"invoice": (1, [("Pen", 5)]), "receipt": (5, 9), "statement": (5, [("01-01", 9)])}.items():
        module = importlib.import_module(name)
        assert not hasattr(module, "_money")
        called = set()
        sys.setprofile(lambda frame, *_, seen=called: seen.add((frame.f_globals.get("__name__"), frame.f_code.co_name)))
        try:
            module.render(*arguments)
        finally:
            sys.setprofile(None)
        assert ("money", "format_money") in called


def test_sales():
    import invoice
    import receipt

    for cents, text in AMOUNTS.items():
        assert invoice.render(3, [("Pen", cents)]) == f"Invoice 3\n{'Pen':<16}{text:>14}\n{'Total':<16}{text:>14}"
        assert receipt.render(0, cents) == f"Due $0.00\nPaid {text}\nChange {text}"


def test_accounts():
    import statement

    text = statement.render(-105, [("05-01", 105), ("05-02", -123456), ("05-03", 200000)])
    assert text == "Opening ($1.05)\n05-01 $1.05 $0.00\n05-02 ($1,234.56) ($1,234.56)\n05-03 $2,000.00 $765.44"
