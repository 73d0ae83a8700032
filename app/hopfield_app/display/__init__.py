"""What people see: the terminal, JSON and plots."""
