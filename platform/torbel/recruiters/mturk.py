from torbel.recruiters.base import Recruiter


class MTurk(Recruiter):
    name = "MTurk"
