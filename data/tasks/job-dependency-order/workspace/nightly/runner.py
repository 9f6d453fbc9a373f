from nightly.plan import run_order


def run_all(jobs, execute):
    """Each job's result, by name."""
    results = {}
    for job in run_order(jobs):
        try:
            execute(job.name)
            results[job.name] = "ok"
        except Exception:
            results[job.name] = "failed"
    return results
