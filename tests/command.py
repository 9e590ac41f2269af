"""Run the corank command in this process."""

import json
import re
import shlex
from functools import cache

from typer import testing

from corank._cli.app import app
from support import DATA

FILES = DATA / "files"
CLEAN = {"trustworthiness": 0.838181818182, "continuity": 0.890303030303}
CLEAN_ROC_AUC = 0.723703703704

# Typer would build the command anew for each call, which takes longer than most of them.
testing._get_command = cache(testing._get_command)


def run(*arguments):
    return testing.CliRunner().invoke(app, list(map(str, arguments)))


def scores(*arguments):
    """Each measure of the first embedding, at k = 5."""
    result = run("score", *arguments, "-k", 5, "--json")
    assert result.exit_code == 0, result.stderr
    first = next(iter(json.loads(result.stdout)["embeddings"].values()))
    return {row["measure"]: row["value"] and round(row["value"], 12) for row in first["scores"]}


def refusal(*arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    [message] = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    assert "Error:" not in message.removeprefix("Error: "), "an exception that nobody expected"
    return message


def saved(text, name="file.csv"):
    with open(name, "wb") as stream:
        stream.write(text if isinstance(text, bytes) else text.encode())
    return name


def warnings_of(*arguments):
    result = run("score", *arguments, "-k", 5)
    assert result.exit_code == 0, result.stderr
    return [line for line in result.stderr.splitlines() if line.startswith("Warning: ")]


def remedies(message):
    """Each flag that a message tells the user to pass, with its value."""
    found = re.findall(
        r"(?:pass|with|or) (--(?:transpose|shared-rows|by-position)|--[a-z-]+ (?:'.*?'|[^ ;]+))", message
    )
    return [shlex.split(re.sub(r"(?<=\S)[.,]$", "", each)) for each in found]
