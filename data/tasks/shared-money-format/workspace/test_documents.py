import invoice
import receipt
import statement


def test_invoice_total():
    assert invoice.render(7, [("Desk", 120000), ("Lamp", 3450)]).endswith("$1,234.50")


def test_invoice_discount():
    assert "-$5.00" in invoice.render(8, [("Lamp", 3450), ("Discount", -500)])


def test_receipt():
    assert receipt.render(1805, 2000) == "Due $18.05\nPaid $20.00\nChange $1.95"


def test_statement():
    assert statement.render(0, [("03-01", 250)]) == "Opening $0.00\n03-01 $2.50 $2.50"
