from access.policy import matches


def can(roles, held, action):
    """Whether an account holding the roles named in `held` may perform the action."""
    pending, seen, allowed = list(held), set(), False
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        role = roles[name]
        if matches(role.get("deny", []), action):
            return False
        allowed = allowed or matches(role.get("allow", []), action)
        pending.extend(role.get("inherits", []))
    return allowed
