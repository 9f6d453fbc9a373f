ABROAD = ("CH", "NO")


def declaration(items):
    rows = [f"{p.code},{p.grams / 1000:.1f}kg" for p in items if p.route.startswith(ABROAD)]
    return "\n".join(["code,weight", *rows])
