"""MinIO behind a relay that loses replies, breaks downloads off, or acts like other servers."""

import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from foretype.store import open_store
from foretype.store.store import REMEMBERED_CHANGES
from tests.store.shop import answer, publish_editions, served
from tests.support.processes import FORETYPE, Node, Process, wait_until
from tests.support.s3 import PASSWORD, USER
from tests.support.stores import block


@pytest.fixture
def run_relayed(s3, relay):
    """Runs a command as a process whose requests pass the relay. Returns its code and output."""

    def run_relayed(*words):
        with Process(FORETYPE, *words, "--store", s3, env=relay.environment) as process:
            return process.popen.wait(60), process.log

    return run_relayed


def lose_the_reply(relay, meanwhile):
    """The first write of the state is made and not answered. `meanwhile` precedes the resend."""
    writes = itertools.count(1)

    def drop(head):
        number = next(writes) if re.match(r"PUT \S+/state.json", head) else 0
        if number == 2:
            meanwhile()
        return number == 1

    relay.drop_reply = drop


def keep_busy(location, changes):
    store = open_store(location)
    for number in range(changes):
        store.put("rules", b"bury: item %d" % number)


def imitate(minio, relay, location, pattern, replacement):
    minio.open_to_all(location.split("/")[2])
    unsigned = re.compile(r"\r\nAuthorization: [^\r]*")
    relay.rewrite = lambda head: re.sub(pattern, replacement, unsigned.sub("", head))


@pytest.mark.parametrize("changes", [1, REMEMBERED_CHANGES + 1])
def test_a_block_whose_reply_is_lost_stays(s3, relay, run_relayed, changes):
    publish_editions(s3, 1)
    lose_the_reply(relay, lambda: keep_busy(s3, changes))
    code, said = run_relayed("block", "add", "socks")
    assert (code, said.splitlines()[0]) == (0, 'Added: "socks"')
    assert served(s3) == ["red shoes 1", "red scarf"]


@pytest.mark.parametrize(
    ("changes", "code", "word"), [(1, 0, "is live"), (REMEMBERED_CHANGES + 1, 1, "may or may not")]
)
def test_a_rollback_whose_reply_is_lost_happens_once(s3, relay, run_relayed, changes, code, word):
    _, second, _ = publish_editions(s3, 1, 2, 3)
    lose_the_reply(relay, lambda: keep_busy(s3, changes))
    exit_code, said = run_relayed("rollback")
    assert (exit_code, word in said) == (code, True), said
    assert open_store(s3).live() == second


def test_a_slow_writer_that_merely_loses_a_race_tries_again(s3):
    (first,) = publish_editions(s3, 1)
    (second,) = publish_editions(s3, 2, publish=False)
    others = iter([REMEMBERED_CHANGES + 1, 0])
    open_store(s3).update(lambda state: (keep_busy(s3, next(others)), state.serve(second)))
    assert open_store(s3).state().served == [first, second]


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_server_that_ignores_a_condition_is_not_written_to(s3, minio, relay, run_relayed, header):
    publish_editions(s3, 1)
    before = open_store(s3).state()
    imitate(minio, relay, s3, rf"\r\n{header}: [^\r]*", "")
    code, said = run_relayed("block", "add", "socks")
    assert (code, f"ignores {header} on a write" in said) == (1, True), said
    assert open_store(s3).state() == before
    assert not [entry for entry in open_store(s3).objects.entries("") if "probe" in entry.key]


def test_a_server_that_wants_an_unquoted_etag_loses_no_edit(s3, minio, relay, monkeypatch):
    imitate(minio, relay, s3, r'\r\nIf-Match: "[^\r]*', "\r\nIf-Match: nothing")
    for name, value in relay.environment.items():
        monkeypatch.setenv(name, value)

    def write(writer):
        store = open_store(s3)
        for number in range(8):
            store.edit("rules", lambda old, n=number: (old or b"") + b"%d " % (8 * writer + n))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(2)))
    assert sorted(map(int, open_store(s3).document("rules").split())) == list(range(16))


def test_a_download_that_breaks_off_gets_a_message(s3, minio, relay, run_relayed):
    publish_editions(s3, 1)
    minio.client.put_object(Bucket=(bucket := minio.new_bucket()), Key="a.txt", Body=b"red hat\n")
    relay.cut_reply = lambda head: re.match(r"GET \S+(/shard-0/|/a.txt)", head)
    for command in ("suggest", "red"), ("build", "--phrases", f"s3://{bucket}/a.txt"):
        code, said = run_relayed(*command)
        assert (code, "Traceback" in said) == (1, False), said
        assert "the download kept breaking off" in said
    assert served(s3) == answer(1)


def test_new_credentials_need_no_restart(s3, minio, tmp_path, monkeypatch):
    def give(keys):
        lines = (f"{name.lower()} = {value}\n" for name, value in keys.items())
        (tmp_path / "credentials").write_text("[default]\n" + "".join(lines))

    publish_editions(s3, 1)
    statement = {"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]}
    denial = {"Effect": "Deny", "Action": ["s3:PutObject"], "Resource": ["arn:aws:s3:::*"]}
    read_only = json.dumps({"Version": "2012-10-17", "Statement": [statement, denial]})
    give({"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": "revoked"})
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with Node(s3, ready=False) as node:
        wait_until(lambda: "SignatureDoesNotMatch" in node.log)
        give(minio.limited_to(read_only))
        assert node.wait_for().suggest("red") == answer(1)

        writer = open_store(s3)
        writer.live()
        give({"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": PASSWORD})
        writer.put("rules", b"bury: red shoes 1")  # a long build's first write after the change
        block(s3, "socks")
        wait_until(lambda: node.suggest("red") == ["red scarf", "red shoes 1"])
