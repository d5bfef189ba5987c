"""Speed and memory beside the alternatives. Each subject is a module with `rows(data)`."""
