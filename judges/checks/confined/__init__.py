"""Programs that are copied into the sandbox and run by the task's interpreter. They import nothing from `judges`."""
