"""The command line: arguments in, exit status out. It is the only package that imports Hydra.

`main` parses the arguments, and `commands` says what each verb does and prints. `load` has Hydra compose an
experiment's YAML (`sources`), lays the overrides over it (`experiment`), and hands the result to `Study`. This module
imports no numpy, so `--help` and `list` answer at once.
"""

import argparse
import errno
import gc
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import FrameType

from simulate.config.registry import GROUPS, Registry, description
from simulate.core.errors import InputError, suggest
from simulate.core.garbage import rarely_collected
from simulate.core.terminal import taking_any_text

VERBS = ("plan", "status", "report", "replay", "list", "analyze", "refute", "worst")
USAGE = """\
  python -m simulate experiment=NAME [key=value ...]       run what is missing, then report
  python -m simulate -m experiment=NAME method=a,b         the same for a grid of values
  python -m simulate plan experiment=NAME [key=value ...]  tasks, memory and CPU time, before running
  python -m simulate status experiment=NAME [...]          progress and failures
  python -m simulate report experiment=NAME [...]          redraw from stored results
  python -m simulate report FOLDER [output_dir=DIR]        the same for its last study, from its files alone
  python -m simulate replay experiment=NAME [...] task=ID  repeat one task here, with its traceback
  python -m simulate list [GROUP]                          what can be chosen
  python -m simulate analyze FILE [key=value ...]          verdicts for your own table
  python -m simulate refute method=M [family=atoms ...]    search for a distribution on which M fails
  python -m simulate worst method=M n=1000 [baseline=B]    search for the one on which it does worst"""
EPILOG = """\
common keys:
  distribution= method= learner= loss= executor=   a name from `list`; its parameters as distribution.d=5
  sweep.n=[100,1e3] sweep.alpha=[0.5] sweep.rounds=[3] sweep.replicates=32 sweep.max_work=1e8
  sweep.large_n=[1e8] sweep.stop=[cv] metrics=[brier] baseline.method=adaboost settle.minutes=1
  seed=0 output_dir=DIR executor.n_jobs=4 shard=0/4 cases=[label]

start with: python -m simulate experiment=adaboost_consistency
exit status: 0 done, 1 some task failed or is missing, 2 bad input"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m simulate",
        usage="python -m simulate [COMMAND] [options] [key=value ...]",
        description=f"As n grows, does a classifier's risk reach the Bayes risk?\n\n{USAGE}",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("-m", "--multirun", action="store_true", help="let key=a,b make a grid")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the resolved config, and run nothing")
    parser.add_argument("-cd", "--config-dir", type=Path, metavar="DIR", help="a folder of your own YAML files")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)  # Hydra's; always in effect
    return parser


def _list(registry: Registry, groups: Sequence[str]) -> int:
    for group in groups or GROUPS:
        if group not in GROUPS:
            raise InputError(f"list: there is no group {group}. {suggest(group, GROUPS)}")
        options = registry.options(group)
        width = max(map(len, options), default=0)
        lines = [f"  {name:{width}}  {description(path)}" for name, path in options.items()]
        print(f"{group}=", *lines, "", sep="\n")
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt(number)


def _dispatch(options: argparse.Namespace) -> int:
    words = list(options.words)
    if words and "=" not in words[0] and not words[0].startswith("~"):
        verb = words.pop(0)
    else:
        verb = "run"
    if verb not in ("run", *VERBS):
        raise InputError(
            f"{verb} is not a command; an experiment is chosen as experiment={verb}. {suggest(verb, VERBS)}"
        )
    if verb == "list":
        return _list(Registry(options.config_dir), words)
    with rarely_collected():
        from simulate.cli import commands  # numpy and the rest, which --help and list do without
    gc.freeze()  # which hides those libraries from the garbage collector

    return commands.perform(verb, words, options.multirun, options.config_dir, bool(options.cfg))


def main(arguments: Sequence[str] | None = None) -> int:
    with redirect_stdout(taking_any_text(sys.stdout)), redirect_stderr(taking_any_text(sys.stderr)):
        return _main(arguments)


def _main(arguments: Sequence[str] | None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    # With --cfg the output is YAML, which a notice must not spoil.
    log, handler = logging.getLogger("simulate"), logging.StreamHandler(sys.stderr if options.cfg else sys.stdout)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    previous = signal.signal(signal.SIGTERM, _interrupt)
    try:
        return _dispatch(options)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = ""
        if full:
            advice = ". The disk is full: free some space and run again. Finished work is kept."
        print(f"error: {error}{advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("Interrupted. Finished work is stored, and the same command resumes.", file=sys.stderr)
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)
        gc.unfreeze()
