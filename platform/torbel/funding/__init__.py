"""Whose money a session spends: a researcher's own keys, or their allowance on the server's.

A session's payer is fixed when it opens: `lifecycle.open_session(design, payer=user)`. From then on
its model calls, its forks and its recruiter find the payer by the session's id, in whichever
process they run. So a subprocess on the same database needs no key and no variable: open the
session first (with `batch=True` for a run), and give it `torbel run --resume ID`. A session with no
payer, such as one from the command line, uses the environment's keys without limit.

A subprocess with a database of its own, as a rehearsal has, borrows what it needs:

    with loans.lent(user, design, cap) as loan:  # Raises `UnusableKey`, which says what to do.
        loan.apply(its_environment)  # Then run it, with `loan.cap` as its max_cost.
        loan.spent = what_it_spent  # Without this line, the whole cap counts as spent.

Before anything starts, `credit.credit_for(user, spec)` raises `UnusableKey` for a model that a
researcher cannot use, `allowances.left(user)` is what they may still spend on the server's keys,
and `recruiter_accounts.account_of(user)` is where their people would be recruited.
"""
