from docx import Document

document = Document()
document.add_heading("Millbrook Foods supply terms", 1)
opening = document.add_paragraph("These terms bind ")
opening.add_run("Millbrook Foods").bold = True
opening.add_run(" and the customer ")
opening.add_run("from the first order").italic = True
opening.add_run(".")
delivery = document.add_paragraph("Goods leave the Millb")
delivery.add_run("rook Foods depot ")
delivery.add_run("within two days").underline = True
delivery.add_run(", and Millbrook Foods insures them.")

table = document.add_table(2, 2, style="Table Grid")
table.cell(0, 0).text = "Supplier"
table.cell(0, 1).text = "Millbrook Foods"
table.cell(1, 0).text = "Payment"
bank = table.cell(1, 1).add_table(1, 2)
bank.cell(0, 0).text = "Account name"
bank.cell(0, 1).text = "Millbrook Foods Ltd"

section = document.sections[0]
section.header.paragraphs[0].text = "Millbrook Foods | Terms"
section.footer.paragraphs[0].text = "Issued by Millbrook Foods"
document.save("terms.docx")
