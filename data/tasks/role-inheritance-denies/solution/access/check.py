from access.policy import matches


def reachable(roles, names):
    seen, pending = set(), list(names)
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            pending.extend(roles[name].get("inherits", []))
    return [roles[name] for name in seen]


def can(roles, held, action):
    """Whether an account holding the roles named in `held` may perform the action."""
    sources = reachable(roles, held)
    if any(matches(role.get("deny", []), action) for role in sources):
        return False
    return any(matches(role.get("allow", []), action) for role in sources)
