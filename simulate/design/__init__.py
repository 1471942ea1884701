"""What is asked: cases, schedules, trials, measurements, jobs and stopping rules."""
