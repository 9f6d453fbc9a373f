ABROAD = ("CH", "NO")


def declaration(items):
    rows = [f"{item.code},{item.grams / 1000:.1f}kg" for item in items if item.route.startswith(ABROAD)]
    return "\n".join(["code,weight", *rows])
