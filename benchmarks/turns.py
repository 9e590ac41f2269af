"""Time cases in turns, each in a process of its own.

A shared machine has slow spells of a minute or more. Cases that take turns meet the same ones, so their ratio holds.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

ROUNDS = 8
SECONDS_FOR_A_CASE = 50  # a case that has used this much sits out the later rounds


def _one_run(process):
    print(file=process.stdin, flush=True)
    reply = process.stdout.readline()
    if not reply:
        raise subprocess.CalledProcessError(process.wait(), process.args)
    return SimpleNamespace(**json.loads(reply))


def best_in_turns(requests, rounds=ROUNDS, seconds=SECONDS_FOR_A_CASE):
    """The fastest run of each case, with the peak memory of all its runs. A `source` names another corank."""
    script, processes, runs = Path(__file__).with_name("cases.py"), [], []
    with ExitStack() as stack:
        for request in requests:
            command = [sys.executable, script, json.dumps(request)]
            environment = os.environ | ({"PYTHONPATH": source} if (source := request[2].get("source")) else {})
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
            )
            processes.append(stack.enter_context(process))
            runs.append([_one_run(process)])
        for _ in range(rounds - 1):
            for process, own in zip(processes, runs, strict=True):
                if sum(run.seconds for run in own) < seconds:
                    own.append(_one_run(process))
    for own in runs:
        own[-1].seconds = min(run.seconds for run in own)
    return [own[-1] for own in runs]
