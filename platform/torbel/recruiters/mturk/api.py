"""MTurk's API, with no policy."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from torbel.infra import extras
from torbel.recruiters import services
from torbel.recruiters.base import RecruiterError

Row = dict[str, Any]

_LIVE = "https://mturk-requester.us-east-1.amazonaws.com"
SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"


class Declined(RecruiterError):
    """MTurk's RequestError. For a bonus, it may mean that it was paid before."""


class Api:
    def __init__(self, sandbox: bool) -> None:
        given = os.environ.get("AWS_ENDPOINT_URL_MTURK") or os.environ.get("AWS_ENDPOINT_URL")
        self.endpoint = given or (SANDBOX if sandbox else _LIVE)

    def all(self, operation: str, key: str, **given: object) -> Iterator[Row]:
        while True:
            page = self.call(operation, key, MaxResults=100, **given)
            yield from page[key]
            if not page.get("NextToken"):
                return
            given["NextToken"] = page["NextToken"]

    def call(self, operation: str, needs: str = "", /, **given: object) -> Row:
        """One attempt. AWS's own words about a signature can quote a key, so they are dropped."""
        try:
            extras.require("mturk", "MTurk", "boto3")
        except extras.MissingExtra as error:
            raise RecruiterError(str(error)) from None
        from botocore import exceptions as aws

        try:
            reply: Row = getattr(self._client, operation)(**given)
        except (aws.NoCredentialsError, aws.PartialCredentialsError):
            raise RecruiterError("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.") from None
        except aws.ParamValidationError as error:
            raise RecruiterError(f"MTurk was not asked. {error}") from None
        except aws.ClientError as error:
            if (code := error.response["Error"].get("Code")) == "RequestError":
                raise Declined(f"MTurk said: {error.response['Error'].get('Message')}") from None
            raise RecruiterError(f"MTurk answered {operation} with {code}.") from None
        except (aws.BotoCoreError, ValueError) as error:
            raise RecruiterError(f"MTurk did not answer ({type(error).__name__}).") from None
        if needs and needs not in reply:
            raise RecruiterError(f"MTurk's answer to {operation} has no {needs}.")
        return reply

    @cached_property
    def _client(self) -> object:
        import boto3
        from botocore.config import Config

        wait = services.timeout()
        once = Config(retries={"total_max_attempts": 1}, connect_timeout=wait, read_timeout=wait)
        return boto3.Session().client("mturk", "us-east-1", endpoint_url=self.endpoint, config=once)
