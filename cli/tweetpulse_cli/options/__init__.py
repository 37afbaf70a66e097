"""The options of the commands, by subject. Nothing here imports anything heavy."""
