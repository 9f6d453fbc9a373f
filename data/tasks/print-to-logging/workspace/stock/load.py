def read(lines):
    levels = {}
    for number, line in enumerate(lines, 1):
        sku, _, count = line.strip().partition(",")
        if not count.isdigit():
            print(f"WARNING: line {number} skipped")
            continue
        levels[sku] = int(count)
    print(f"read {len(levels)} products")
    return levels
