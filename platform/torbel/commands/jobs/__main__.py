import os
import sys

from torbel.infra.process import tune_process
from torbel.site.setup import prepare_data


def main(job: int, server: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
    tune_process()
    prepare_data()
    from torbel.commands.jobs.work import carry_out  # It needs Django set up.

    carry_out(job, server)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
