"""Who may reach the server, and what each of them may reach."""
