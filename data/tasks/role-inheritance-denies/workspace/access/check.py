from access.policy import matches


def can(roles, held, action):
    """Whether an account holding the roles named in `held` may perform the action."""
    for name in held:
        for source in [name, *roles[name].get("inherits", [])]:
            if matches(roles[source].get("deny", []), action):
                return False
            if matches(roles[source].get("allow", []), action):
                return True
    return False
