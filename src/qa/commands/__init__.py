"""What each `qa` command does. Each module has a `run(arguments)`, and is imported only when it is called."""
