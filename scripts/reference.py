"""Print docs/reference.md, from the command line's own definitions."""

from tweetpulse_cli.parser import build_parser

INTRODUCTION = """# Command reference

<!-- Written by scripts/reference.py; edit the parser, not this file. -->

Results go to standard output; progress and logs go to standard error. The exit status is 0 for success, 1 for
a failure, 2 for a mistyped command, and 130 for a job stopped before its end. Ctrl-C finishes the batches in
hand; a second Ctrl-C does not wait.

Any option can also be a variable (`TWEETPULSE_KAFKA_TOPIC=brand`) or a line of `tweetpulse.toml` in the
current folder (`kafka-topic = "brand"`). A flag beats a variable, which beats the file.
An option that can be repeated is a list in the file, and has a line for each value in a variable.
`--id`, `--all`, `--rebuild` and the choices of `forget` are taken from the command line only."""


def reference():
    shared = {action.dest for action in build_parser()[1]["train"]._actions} - {"recipe"}
    lines = [INTRODUCTION]
    for name, command in build_parser()[1].items():
        lines += [
            "",
            f"## `tweetpulse {name}`",
            "",
            command.description,
            "",
            "| Option | Meaning |",
            "|---|---|",
        ]
        actions = command._actions[1:]
        if name in ("finetune", "distil"):
            lines[-3:-3] = [
                "",
                "It also takes the options of `train`, but for `--notebook-chain` and `--from-db`.",
            ]
            actions = [action for action in actions if action.dest not in shared]
        for action in actions:
            value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
            words = [*action.option_strings, value + ("..." if action.nargs in ("+", "*") else "")]
            choices = f" One of {', '.join(action.choices)}." if action.choices else ""
            required = " Required." if action.required and action.option_strings else ""
            meaning = action.help[0].upper() + action.help[1:]
            lines.append(f"| `{' '.join(words).strip()}` | {meaning}.{choices}{required} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
