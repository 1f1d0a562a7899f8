"""What every step runs on: calls, programs, the budget, the trace and the model's profile."""
