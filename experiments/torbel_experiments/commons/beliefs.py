"""After the quiz, each player guesses what each of the others answered in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from torbel.engine import Form, Note, Phrase, Question, Seat, Table
from torbel_experiments.commons import hidden_rule
from torbel_experiments.commons.episode import Episode
from torbel_experiments.commons.worlds.codes import letter

ASK = "beliefs"
_PROMPT = "What did each of the others just answer in the quiz? No player sees your guesses."

Answers = Mapping[str, str]


class Beliefs:
    def __init__(self, table: Table, episode: Episode) -> None:
        self._table, self._episode = table, episode
        self._letters = {seat: letter(player) for player, seat in enumerate(episode.seats)}
        self._won: Counter[Seat] = Counter()

    async def ask(self, said: Mapping[Seat, Answers]) -> dict[Seat, dict[str, object]]:
        """`said` has only answers that players gave themselves. Returns columns for their rows."""
        table, episode = self._table, self._episode
        seconds = table.seconds and table.seconds * (len(table.seats) - 1)
        questions = {
            seat: Question(
                self._form(seat, quiz),
                episode.lasting(seat),
                seconds=seconds,
                known=seen,
                hidden=episode.world,
            )
            for seat, seen in episode.experience.items()
            if (quiz := hidden_rule.quiz(seen.evidence, of_another=True))
        }
        guesses = await table.ask_all(ASK, questions)
        return {seat: self._score(seat, guessed, said) for seat, guessed in guesses.items()}

    def tell_winnings(self) -> None:
        """Only at the end, since a prize is news of what the others believe."""
        if self._episode.settings.belief_prize:
            for seat in self._table.seats:
                won = Note("Points won by your guesses about the others: {n}.", n=self._won[seat])
                self._table.tell(seat, won)

    def _form(self, seat: Seat, quiz: Form) -> Form:
        about: dict[str, Any] = {
            mark: Form(Phrase("{who}, {letter} on the map", who=other, letter=mark), quiz.fields)
            for other, mark in self._letters.items()
            if other != seat
        }
        return Form(_PROMPT, about)

    def _score(
        self, seat: Seat, guessed: Mapping[str, Answers], said: Mapping[Seat, Answers]
    ) -> dict[str, object]:
        table, prize = self._table, self._episode.settings.belief_prize
        decision = table.decision(seat, ASK)
        rows: list[dict[str, Any]] = []
        for other, mark in self._letters.items():
            for question, guess in guessed.get(mark, {}).items():
                theirs = said.get(other, {}).get(question)
                counts = theirs is not None and not decision.defaulted
                rows.append(
                    {
                        "about": other,
                        "about_letter": mark,
                        "question": question,
                        "guess": None if decision.defaulted else guess,
                        "said": theirs,
                        "own": said.get(seat, {}).get(question),
                        "correct": int(guess == theirs) if counts else None,
                    }
                )
        scored = [row for row in rows if row["correct"] is not None]
        drawn = table.random.choice(scored) if prize and scored else None
        for row in rows:
            table.record(
                "commons_beliefs",
                trial=self._episode.world.trial + 1,
                seat=seat,
                player=table.player(seat),
                **row,
                drawn=int(row is drawn),
                source=decision,
            )
        columns: dict[str, object] = {}
        if scored:
            columns["beliefs"] = _share([row["correct"] for row in scored])
        if scored and seat in said:
            columns["agreement"] = _share([row["own"] == row["said"] for row in scored])
        if prize:
            # As with any belief: if none of the others answered, the guess was not wrong.
            won = prize * (drawn["correct"] if drawn else not decision.defaulted)
            table.pay(seat, won)
            self._won[seat] += won
            columns["belief_points"] = won
        return columns


def _share(hits: Sequence[int]) -> float:
    return round(sum(hits) / len(hits), 4)
