"""Any panel that sends people by a link, and takes them back by another."""

import re
from urllib.parse import quote

from torbel.payments.accounts import Account
from torbel.recruiters import invitations
from torbel.recruiters.base import Arrival, Offer, Query, Recruiter, submission_of
from torbel.recruiters.pages import SendOff, TurnedAway

_LONGEST_ID = 200
_LONGEST_ADDRESS = 2000
_ID_PARAMETERS = {"connect": "participantId", "sona": "id"}


class Link(Recruiter):
    name = "the panel"

    @property
    def excludes_by_default(self) -> bool:
        return bool(self.study.link.panel)

    @property
    def _named_parameter(self) -> str | None:
        return self.study.link.id_parameter or _ID_PARAMETERS.get(self.study.link.panel or "")

    @property
    def _gives_personal_links(self) -> bool:
        """A panel sends its people itself, and so cannot pass a key on."""
        return bool(self.study.wave and not (self._named_parameter or self.study.link.expect))

    def read(self, query: Query) -> Arrival | None:
        link, parameter = self.study.link, self._named_parameter or "id"
        id = str(query.get(parameter, "")).strip()
        whole = 0 < len(id) <= _LONGEST_ID and id.isprintable()
        if not whole and (parameter in query or self._named_parameter):
            raise TurnedAway.incomplete()
        if any(query.get(name) != value for name, value in link.expect.items()):
            raise TurnedAway.unknown()
        if id and self._gives_personal_links:
            invitations.check_key(self.session, id, query.get(invitations.KEY))
        asked = str(query.get(link.return_parameter or "", ""))
        return Arrival(id, return_to=asked if self._allowed(asked) else "") if id else None

    def _allowed(self, address: str) -> bool:
        if len(address) > _LONGEST_ADDRESS or not address.isprintable():
            return False
        # Compared as text, so that no browser can read another host into it than we do.
        return _bare(address) in map(_bare, self.study.link.allowed_returns)

    def send_off(self, account: Account) -> SendOff:
        own = self._return_for(account.participant.terms, paid=bool(account.entries))
        url = own.replace("{id}", quote(account.external_id, safe=""))
        if url := url or submission_of(account.participant).return_to:
            return SendOff(return_url=url, note=SendOff.GO_BACK if account.entries else "")
        return super().send_off(account)

    @property
    def needs_id_of_decliner(self) -> bool:
        link = self.study.link
        return bool(link.return_parameter) or "{id}" in self._return_for("declined", paid=False)

    def _return_for(self, outcome: str, paid: bool) -> str:
        """A preset's address credits a person in full, so it is only for those owed the base."""
        returns = {str(name): address for name, address in self.study.link.returns.items()}
        preset = self._preset if paid and self._in_full(outcome) else ""
        return returns.get(outcome) or preset or returns.get("other", "")

    def approves(self, account: Account) -> bool:
        link = self.study.link
        pays_base = bool(link.panel) if link.pays_base is None else link.pays_base
        return pays_base and self._in_full(account.participant.terms)

    def _in_full(self, outcome: str) -> bool:
        return self.study.payment.base_for(outcome) >= self.study.payment.base

    @property
    def _preset(self) -> str:
        link = self.study.link
        if link.panel == "connect":
            return f"https://connect.cloudresearch.com/participant/project/{link.code}/complete"
        if link.panel == "sona":
            return (
                f"https://{link.site}.sona-systems.com/webstudy_credit.aspx?experiment_id="
                f"{link.experiment_id}&credit_token={link.credit_token}&survey_code={{id}}"
            )
        return ""

    def recruit(self, confirmed: bool) -> Offer:
        if self._gives_personal_links and self.invited:
            links = {id: invitations.personal_link(self.session, id) for id in self.invited}
            heading = "Torbel sends nothing, and spends nothing. Give each person their own link:"
            return Offer({"links": links}, [heading, *map("\t".join, links.items())])
        link, url = self.study.link, self.session.join_url
        if link.panel == "sona":
            url += f"?{self._named_parameter}=%SURVEY_CODE%"
        advice = f"The panel must add each person's id as {self._named_parameter}."
        return Offer(
            {"url": url, **({"invited": self.invited} if self.invited else {})},
            [
                "Torbel posts nothing for this session, and spends nothing. Give people this link:",
                url,
                *([advice] if self._named_parameter and not link.panel else []),
                *(["Only these ids are let in:", *self.invited] if self.invited else []),
            ],
        )


def _bare(address: str) -> str:
    return re.split("[?#]", address)[0]
