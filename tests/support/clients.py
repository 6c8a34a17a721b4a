"""Other people's HTTP programs, which send or pass on an `Upgrade` header."""

import subprocess
from pathlib import Path

from tests.support.processes import Server, free_port
from tests.support.programs import require
from tests.support.wire import request

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    upstream foretype {{ server 127.0.0.1:{upstream}; keepalive 1; }}
    map $http_upgrade $onward {{ default upgrade; "" ""; }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://foretype;
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $onward;
        }}
    }}
}}
"""


class Nginx(Server):
    """A proxy that keeps its upstream connection open, and is set up for WebSockets too."""

    def __init__(self, folder, upstream):
        port, file = free_port(), folder / "nginx.conf"
        file.write_text(NGINX.format(port=port, upstream=upstream))
        command = require("nginx"), "-p", folder, "-e", "stderr", "-c", file
        super().__init__(*command, port=port, probe="/healthz")

    def answers_after_upgrades(self, path, other_path):
        """What visitors of `path` get, each after a request whose body starts another request."""
        answers = set()
        for body in [request(other_path), request(other_path)[:-2] + b"Cookie: "] * 5:
            self.get(path, {"Upgrade": "websocket"}, body=body)
            answers.add(self.get(path).body)
        return answers


def curl_http2(url, body=None, authorization=""):
    """Returns the reply's status and body. With a `body` the request is a POST."""
    sending = ["--data", body, "--header", f"Authorization: {authorization}"] if body else []
    options = "--http2", "--silent", "--noproxy", "*", "--write-out", "\n%{http_code}"
    reply, _, status = _run(require("curl"), *options, *sending, url).rpartition("\n")
    return f"{status} {reply}"


def java(url, body=None, authorization=""):
    """The same from Java's `HttpClient`, with its defaults."""
    source = Path(__file__).with_name("Client.java")
    return _run(require("java"), source, url, *([body, authorization] if body else []))


def _run(*command):
    return subprocess.check_output(command, text=True, timeout=60)
