class PlanError(Exception):
    pass


def run_order(jobs):
    """The jobs, in the order in which to run them."""
    waiting = sorted(jobs, key=lambda job: (-job.priority, job.name))
    order, placed = [], set()
    while waiting:
        job = next((job for job in waiting if placed.issuperset(job.after)), None)
        if job is None:
            raise PlanError("cannot start " + ", ".join(job.name for job in waiting))
        waiting.remove(job)
        order.append(job)
        placed.add(job.name)
    return order
