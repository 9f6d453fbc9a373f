class PlanError(Exception):
    pass


def run_order(jobs):
    """The jobs, in the order in which to run them."""
    return sorted(jobs, key=lambda job: (-job.priority, job.name))
