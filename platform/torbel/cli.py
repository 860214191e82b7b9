"""`torbel` and `python manage.py`: Django's commands, with ours in front."""

import gc
import os
import sys

USAGE = """\
usage: torbel COMMAND [--help]

  demo                 play a short game in your browser
  games                list the games that are installed
  validate STUDY       check a study file; show its cells, length and worst-case cost
  freeze STUDY         write a pre-registration bundle, with one hash
  rehearse STUDY       play a study with simulated people; show waits, pay and cost
  run STUDY            play a study that has no people, and export it
  fork SESSION ...     change one decision, and let agents play on
  twins SESSION        ask a model each decision that people made
  serve                start the server
  worker               start a worker, where REDIS_URL is set
  open STUDY           open a session for people to join
  recruit SESSION      put a session on Prolific or MTurk, or invite people back
  add SESSION ...      add places or societies to a running session
  amend SESSION STUDY  correct a running session's wording
  settle SESSION       match those who still wait, and book their bonuses
  pay SESSION          pay what people are owed
  adjust SESSION ...   change what one person has earned
  export SESSION       write a session's tables
  report SESSION       write a session's figures and contrasts as one HTML file
  likeness SESSION...  say how like people each agent plays
  mixed SESSION ...    estimate from few people and many model runs
  publish SESSION      write finished games as static, de-identified pages
  ratings SESSION...   rank the agents by their scores
  profile --model M    play a battery of games, and show how a model behaves
  train LEARNER ...    train a policy that can take a seat
  otree URL            seat agents in an oTree app
  backup FILE          save everything, even during play
  restore FILE         load a backup into an empty database
  erase --id ID        erase a person's id and free text
  baseline NAME FILE   our measures over published human data
  new DIR              write a starter game, study and test
  createsuperuser      make a researcher's account for the console

`torbel help` also lists Django's own commands."""


_NO_DATABASE = {
    "games",
    "validate",
    "rehearse",
    "freeze",
    "baseline",
    "new",
    "otree",
    "train",
    "help",
    "version",
    "check",
    "makemigrations",
    "--version",
}


def main() -> None:
    # Loading leaves next to no garbage, and looking for it would take a tenth of the start.
    gc.disable()
    from django.core.management import execute_from_command_line

    from torbel.infra.process import INTERRUPTED, tune_process
    from torbel.site.setup import prepare_data

    gc.freeze()
    gc.enable()
    os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
    tune_process()
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"]):
        print(USAGE)
        return
    try:
        if arguments[0] not in _NO_DATABASE and not {"-h", "--help"} & set(arguments):
            prepare_data()
        gc.freeze()
        execute_from_command_line(["torbel", *arguments])
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
