"""A store's bytes in an S3 bucket, reached through boto3's usual settings."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from foretype.store.objects import ConflictError, Entry, MissingError, StoreError, Tagged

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


def s3_client(config: Config = PATIENT) -> "S3Client":
    try:
        return boto3.Session().client("s3", config=config)
    except (BotoCoreError, ValueError) as error:  # an unknown profile, an endpoint that is no URL
        raise StoreError(f"cannot use the S3 settings: {error}") from error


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

    def read(self, key: str, known: Tagged | None = None) -> Tagged:
        with self._request(key) as (s3, path):
            try:
                if known:
                    reply = s3.get_object(Bucket=self._bucket, Key=path, IfNoneMatch=known.etag)
                else:
                    reply = s3.get_object(Bucket=self._bucket, Key=path)
            except ClientError as error:
                if known and error.response["Error"]["Code"] == "304":
                    return known
                raise
            return Tagged(reply["Body"].read(), reply["ETag"])

    def write(self, key: str, data: bytes) -> None:
        with self._request(key) as (s3, path):
            s3.put_object(Bucket=self._bucket, Key=path, Body=data)

    def swap(self, key: str, data: bytes, etag: str | None) -> None:
        with self._request(key) as (s3, path):
            if etag:
                s3.put_object(Bucket=self._bucket, Key=path, Body=data, IfMatch=etag)
            else:
                s3.put_object(Bucket=self._bucket, Key=path, Body=data, IfNoneMatch="*")

    def upload(self, key: str, source: Path) -> None:
        with self._request(key) as (s3, path):
            s3.upload_file(str(source), self._bucket, path)

    def download(self, key: str, target: Path) -> None:
        with self._request(key) as (s3, path), target.open("wb") as file:
            s3.download_fileobj(self._bucket, path, file, Config=DOWNLOAD)

    def entries(self, prefix: str) -> list[Entry]:
        with self._request(prefix) as (s3, path):
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=path)
            return [
                Entry(
                    item["Key"][len(self._prefix) :], item["Size"], item["LastModified"].timestamp()
                )
                for page in pages
                for item in page.get("Contents", [])
            ]

    def delete(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while batch := list(islice(remaining, DELETES_PER_REQUEST)):
            with self._request(batch[0]) as (s3, _):
                reply = s3.delete_objects(
                    Bucket=self._bucket,
                    Delete={"Objects": [{"Key": self._prefix + key} for key in batch]},
                )
            if errors := reply.get("Errors"):
                raise StoreError(f"cannot delete {errors[0]['Key']}: {errors[0]['Message']}")

    @contextmanager
    def _request(self, key: str) -> Iterator[tuple["S3Client", str]]:
        """Gives the client and the full key, and puts boto3's errors in the store's terms."""
        url = f"{self.location}/{key}"
        try:
            yield self._connect(), self._prefix + key
        except ClientError as error:
            code, message = (error.response["Error"].get(name) for name in ("Code", "Message"))
            if code in ("NoSuchKey", "404"):
                raise MissingError(f"{url} is missing") from None
            if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                raise ConflictError(f"{url} was changed by another writer") from None
            raise StoreError(f"{url}: {message} ({code})") from error
        except (BotoCoreError, Boto3Error) as error:
            raise StoreError(f"{url}: {error}") from error

    def _connect(self) -> "S3Client":
        with self._connecting:
            self._client = self._client or s3_client(self._config)
            return self._client
