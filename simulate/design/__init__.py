"""The plan: what is asked (cases, schedules, trials, measurements, jobs and rules), and the key of each request."""
