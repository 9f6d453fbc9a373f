ABROAD = ("CH", "NO")


def declaration(items):
    rows = [f"{code},{grams / 1000:.1f}kg" for route, code, grams in items if route.startswith(ABROAD)]
    return "\n".join(["code,weight", *rows])
