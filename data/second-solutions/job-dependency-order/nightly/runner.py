from nightly.plan import run_order


def run_all(jobs, execute):
    """Each job's result, by name."""
    results = {}
    for job in run_order(jobs):
        if any(results[name] != "ok" for name in job.after):
            results[job.name] = "skipped"
            continue
        try:
            execute(job.name)
            results[job.name] = "ok"
        except Exception:
            results[job.name] = "failed"
    return results
