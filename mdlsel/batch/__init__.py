"""Many samples: from files to tasks, and tasks over an executor."""
