class PlanError(Exception):
    pass


def run_order(jobs):
    """The jobs, in the order in which to run them."""
    waiting = sorted(jobs, key=lambda job: (-job.priority, job.name))
    names = {job.name for job in waiting}
    for job in waiting:
        for name in job.after:
            if name not in names:
                raise PlanError(f"{job.name} depends on {name}, which does not exist")
    order, done = [], set()
    while waiting:
        job = next((job for job in waiting if done.issuperset(job.after)), None)
        if job is None:
            raise PlanError("a cycle blocks " + ", ".join(job.name for job in waiting))
        waiting.remove(job)
        order.append(job)
        done.add(job.name)
    return order
