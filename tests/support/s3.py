"""A real S3 for tests: MinIO on 127.0.0.1, and a relay that counts or freezes what passes to it."""

import contextlib
import json
import secrets
import signal
import socket
import socketserver
import threading

import boto3

from tests.support.processes import Server, free_port
from tests.support.programs import require

USER, PASSWORD = "foretype", "not-a-secret"


def s3_environment(port):
    """What boto3 needs to reach that port, and nothing else."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Minio:
    """Runs for the length of a `with` block. `stop` and `start` keep its data and its port."""

    def __init__(self, folder):
        self.port = free_port()
        self.environment = s3_environment(self.port)
        self.client = self._connect("s3")
        self._command = require("minio"), "server", "--address", f"127.0.0.1:{self.port}", folder
        self._running = contextlib.ExitStack()

    def start(self):
        settings = {
            "MINIO_ROOT_USER": USER,
            "MINIO_ROOT_PASSWORD": PASSWORD,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
        }
        server = Server(*self._command, port=self.port, env=settings)
        self._server = self._running.enter_context(server)
        server.wait_for("/minio/health/cluster")

    def stop(self):
        self._running.close()

    @contextlib.contextmanager
    def frozen(self):
        self._server.signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._server.signal_all(signal.SIGCONT)

    def new_bucket(self):
        name = f"test-{secrets.token_hex(4)}"
        self.client.create_bucket(Bucket=name)
        return name

    def open_to_all(self, bucket):
        """For a relay that rewrites requests, and so has to take their signatures off."""
        everything = {
            "Action": "s3:*",
            "Resource": [f"arn:aws:s3:::{bucket}{k}" for k in ("", "/*")],
        }
        statement = {"Effect": "Allow", "Principal": {"AWS": ["*"]}, **everything}
        policy = {"Version": "2012-10-17", "Statement": [statement]}
        self.client.put_bucket_policy(Bucket=bucket, Policy=json.dumps(policy))

    def limited_to(self, policy):
        """The environment for credentials that can do only what the policy allows."""
        role = {"RoleArn": "arn:aws:iam::0:role/limited", "RoleSessionName": "limited"}
        keys = self._connect("sts").assume_role(**role, Policy=policy)["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def _connect(self, service):
        session = boto3.Session(USER, PASSWORD, region_name="us-east-1")
        return session.client(service, endpoint_url=self.environment["AWS_ENDPOINT_URL"])

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to `target`, and keeps the head of each request in `requests`.

    A request for which `stall(head)` is true gets no further. One for which `drop_reply(head)` is
    true reaches the target, and then its connection is cut. One for which `cut_reply(head)` is
    true gets all of its reply but the last bytes. The target gets `rewrite(head)` for each head.
    """

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Relayed)
        self.target = target
        self.environment = s3_environment(self.server_address[1])
        self.requests = []
        self.stall = self.drop_reply = self.cut_reply = lambda head: False
        self.rewrite = lambda head: head

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relayed(socketserver.BaseRequestHandler):
    def handle(self):
        self.dropping = self.cutting = stalled = False
        address = "127.0.0.1", self.server.target
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            threading.Thread(target=self._reply, args=(upstream,), daemon=True).start()
            while data := self.request.recv(1 << 16):
                if data.startswith((b"GET /", b"HEAD /", b"PUT /", b"POST /", b"DELETE /")):
                    head = data.partition(b"\r\n\r\n")[0].decode()
                    self.server.requests.append(head)
                    stalled, self.dropping = self.server.stall(head), self.server.drop_reply(head)
                    self.cutting = self.server.cut_reply(head)
                    data = self.server.rewrite(head).encode() + data[len(head.encode()) :]
                if not stalled:
                    upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def _reply(self, upstream):
        with contextlib.suppress(OSError):
            while data := upstream.recv(1 << 16):
                if self.dropping and not data.startswith(b"HTTP/1.1 100"):
                    break
                if self.cutting and not data.endswith(b"\r\n\r\n"):
                    self.request.sendall(data[:-2])
                    break
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)
