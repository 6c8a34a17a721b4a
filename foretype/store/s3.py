"""A store's bytes in an S3 bucket, reached through boto3's usual settings."""

import math
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from s3transfer.exceptions import RetriesExceededError, S3DownloadFailedError
from urllib3.exceptions import HTTPError

from foretype.store.objects import (
    ConflictError,
    Entry,
    MissingError,
    StoreError,
    Tagged,
    UncertainError,
)

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


PATIENT = Config(connect_timeout=5, read_timeout=30, retries={"mode": "standard"})
# A node asks again at its next poll, so it has no use for long waits or retries.
IMPATIENT = Config(
    connect_timeout=3, read_timeout=3, retries={"total_max_attempts": 1}, max_pool_connections=32
)
# Part after part on the calling thread: a node downloads on the core that it serves from.
DOWNLOAD = TransferConfig(use_threads=False, multipart_chunksize=32 << 20, io_chunksize=1 << 20)
DELETES_PER_REQUEST = 1000
ENDPOINT_SETTINGS = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_PROFILE"
RENEW_SECONDS = 3.0
"""While access is denied, credentials are read anew this often. A new client costs CPU."""
TRANSFER_ERRORS = BotoCoreError, Boto3Error, RetriesExceededError, S3DownloadFailedError, HTTPError
"""What boto3 lets through, from its own parts, when a request or a download breaks off."""


def s3_client(config: Config = PATIENT) -> S3Client:
    try:
        return boto3.Session().client("s3", config=config)
    except (BotoCoreError, ValueError) as error:  # an unknown profile, an endpoint that is no URL
        raise StoreError(f"cannot use the S3 settings: {error}") from error


def describe(error: Exception) -> str:
    """The cause of one of TRANSFER_ERRORS, which for a download is inside it."""
    if last := getattr(error, "last_exception", None):  # boto3 and s3transfer each have a class
        return f"the download kept breaking off: {last}"
    return str(error)


class S3Objects:
    poll_seconds = 0.4
    folder: Path | None = None

    def __init__(self, location: str, *, patient: bool) -> None:
        self.location = location.rstrip("/")
        self.identity = " ".join([self.location, *(os.getenv(n, "") for n in ENDPOINT_SETTINGS)])
        self._bucket, _, prefix = self.location.removeprefix("s3://").partition("/")
        if location.removeprefix("s3://")[:1] in ("", "/"):
            raise StoreError(f"{location} names no bucket: write s3://bucket/prefix")
        self._prefix = prefix + "/" if prefix else ""
        self._config = PATIENT if patient else IMPATIENT
        self._client: S3Client | None = None
        self._connecting = threading.Lock()
        self._renewed = -math.inf

    def read(self, key: str, known: Tagged | None = None) -> Tagged:
        condition: dict[str, Any] = {"IfNoneMatch": known.etag} if known else {}

        def get(s3: S3Client) -> Tagged:
            try:
                reply = s3.get_object(**self._at(key), **condition)
            except ClientError as error:
                if known and error.response["Error"]["Code"] == "304":
                    return known
                raise
            return Tagged(reply["Body"].read(), reply["ETag"])

        return self._request(key, get)

    def write(self, key: str, data: bytes) -> None:
        self._put(key, data)

    def swap(self, key: str, data: bytes, etag: str | None) -> None:
        quote = self._etag_quote
        if etag:
            self._put(key, data, IfMatch=quote + etag.strip('"') + quote)
        else:
            self._put(key, data, IfNoneMatch="*")

    def upload(self, key: str, source: Path) -> None:
        def send(s3: S3Client) -> None:
            with source.open("rb") as file:
                s3.upload_fileobj(file, **self._at(key))

        self._request(key, send)

    def download(self, key: str, target: Path) -> None:
        def receive(s3: S3Client) -> None:
            with target.open("wb") as file:
                s3.download_fileobj(**self._at(key), Fileobj=file, Config=DOWNLOAD)

        self._request(key, receive)

    def entries(self, prefix: str) -> list[Entry]:
        def list_all(s3: S3Client) -> list[Entry]:
            paginator, start = s3.get_paginator("list_objects_v2"), len(self._prefix)
            return [
                Entry(item["Key"][start:], item["Size"], item["LastModified"].timestamp())
                for page in paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix)
                for item in page.get("Contents", [])
            ]

        return self._request(prefix, list_all)

    def delete(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while batch := list(islice(remaining, DELETES_PER_REQUEST)):
            self._delete_batch(batch)

    def now(self) -> float:
        reply = self._request(
            "", lambda s3: s3.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)
        )
        return parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"]).timestamp()

    @cached_property
    def _etag_quote(self) -> str:
        """What this server wants around the ETag in If-Match, once it has passed a test.

        Some servers take conditional writes and ignore the condition, so the test comes before
        the first swap. It writes only an object of its own.
        """
        key = f".probe-{secrets.token_hex(8)}"

        def accepts(**condition: str) -> bool:
            try:
                self._put(key, b"probe", **condition)
            except ConflictError:
                return False
            return True

        etag = self._put(key, b"probe").strip('"')
        try:
            quote = next((q for q in ('"', "") if accepts(IfMatch=q + etag + q)), None)
            if quote is None:
                fault = "refuses If-Match with the right ETag"
            elif accepts(IfMatch=quote + "0" * 32 + quote):
                fault = "ignores If-Match"
            elif accepts(IfNoneMatch="*"):
                fault = "ignores If-None-Match"
            else:
                return quote
        finally:
            with suppress(StoreError):
                self.delete([key])
        raise StoreError(
            f"the server of {self.location} {fault} on a write, so writers would lose each "
            "other's changes: use a folder, or a server that has conditional writes"
        )

    def _put(self, key: str, data: bytes, **condition: Any) -> str:
        reply = self._request(
            key, lambda s3: s3.put_object(**self._at(key), Body=data, **condition)
        )
        return reply["ETag"]

    def _delete_batch(self, keys: list[str]) -> None:
        batch: Any = {"Objects": [{"Key": self._prefix + key} for key in keys]}
        reply = self._request(
            keys[0], lambda s3: s3.delete_objects(Bucket=self._bucket, Delete=batch)
        )
        if errors := reply.get("Errors"):
            raise StoreError(f"cannot delete {errors[0]['Key']}: {errors[0]['Message']}")

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _request[Result](self, key: str, send: Callable[[S3Client], Result]) -> Result:
        """Calls `send` with the client, and puts boto3's errors in the store's terms."""
        url = f"{self.location}/{key}"
        try:
            return self._with_credentials(send)
        except ClientError as error:
            code, message = (error.response["Error"].get(name) for name in ("Code", "Message"))
            if code in ("NoSuchKey", "404"):
                raise MissingError(f"{url} is missing") from None
            if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                was_resent = error.response["ResponseMetadata"].get("RetryAttempts")
                conflict = UncertainError if was_resent else ConflictError
                raise conflict(f"{url} was changed by another writer") from None
            raise StoreError(f"{url}: {message} ({code})") from error
        except TRANSFER_ERRORS as error:
            raise StoreError(f"{url}: {describe(error)}") from error

    def _with_credentials[Result](self, send: Callable[[S3Client], Result]) -> Result:
        """Sends again with a new client if access is denied: a client reads its keys only once."""
        client = self._connect()
        try:
            return send(client)
        except (ClientError, NoCredentialsError) as error:
            if not _is_denial(error) or (renewed := self._connect(instead_of=client)) is client:
                raise
        return send(renewed)

    def _connect(self, instead_of: S3Client | None = None) -> S3Client:
        with self._connecting:
            if self._client is None:
                self._client = s3_client(self._config)
            elif self._client is instead_of and time.monotonic() - self._renewed > RENEW_SECONDS:
                self._renewed = time.monotonic()
                self._client = s3_client(self._config)
            return self._client


def _is_denial(error: ClientError | NoCredentialsError) -> bool:
    if isinstance(error, NoCredentialsError):
        return True
    # An expired token gets a 400, and the reply to a HEAD has no code that says more.
    return error.response["ResponseMetadata"]["HTTPStatusCode"] in (400, 401, 403)
