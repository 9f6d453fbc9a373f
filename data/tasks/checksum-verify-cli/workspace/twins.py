from collections import defaultdict

import sums


def identical_files(folder):
    groups = defaultdict(list)
    for name, digest in sums.scan(folder):
        groups[digest].append(name)
    return [names for names in groups.values() if len(names) > 1]
